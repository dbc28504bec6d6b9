#include "common/vm/v8/v8_translation.h"

#include "common/base/alloc.h"

/* Places in the deoptimization data. */
enum { TRANSLATIONS = 0, PROTECTED_LITERALS = 2, EAGER_COUNT = 10, FIRST_POINT = 12 };
enum { POINT_TRANSLATION = 1, POINT_EXIT = 2, POINT_SIZE = 3 };

enum {
	LAST_JAVASCRIPT_FRAME = 1,
	LAST_FRAME = 11,
	BEGIN = 14,
	BEGIN_WITH_FEEDBACK = 15,
	COPY = 44,
	FIRST_SHORT_COPY = 45
};

struct operation {
	uint8_t opcode;
	struct cursor operands;
};

/* A translation may copy operations from the same place in an earlier one, so the two are walked in step. */
struct reader {
	struct cursor own, base;
	uint32_t copies_left;
};

static unsigned operand_count(uint8_t opcode)
{
	static const uint8_t first_counts[] = {6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3};
	enum { NO_OPERANDS_A = 19, NO_OPERANDS_B = 37, TWO_OPERANDS = 43 };
	if (opcode < ARRAY_SIZE(first_counts))
		return first_counts[opcode];
	return opcode == NO_OPERANDS_A || opcode == NO_OPERANDS_B ? 0 : 1 + (opcode == TWO_OPERANDS);
}

static struct operation take_operation(struct cursor *cursor)
{
	struct operation operation = {.opcode = cursor_u8(cursor)};
	operation.operands = *cursor;
	for (unsigned i = operand_count(operation.opcode); i > 0; i--)
		cursor_uleb(cursor);
	return operation;
}

static bool next_operation(struct reader *reader, struct operation *operation)
{
	if (!reader->copies_left && cursor_left(&reader->own) && *reader->own.at >= COPY) {
		uint8_t opcode = cursor_u8(&reader->own);
		reader->copies_left =
			opcode == COPY ? cursor_uleb(&reader->own) : (unsigned)opcode - FIRST_SHORT_COPY;
	}
	*operation = take_operation(&reader->base);
	if (reader->copies_left) {
		reader->copies_left--;
		return !reader->base.failed;
	}
	*operation = take_operation(&reader->own);
	return !reader->own.failed && operation->opcode != BEGIN && operation->opcode != BEGIN_WITH_FEEDBACK;
}

struct v8_translations v8_translations_open(const struct v8 *vm, uint64_t code, struct buffer *storage)
{
	struct v8_array data = v8_deoptimization_data(vm, code);
	uint32_t points = data.count > FIRST_POINT ? (data.count - FIRST_POINT) / POINT_SIZE : 0;
	uint32_t eager = v8_small_integer(v8_element(vm, data, EAGER_COUNT));
	return (struct v8_translations){
		vm, data, v8_copy_bytes(vm, v8_bytes(vm, v8_element(vm, data, TRANSLATIONS)), storage),
		points, MIN(eager, points)};
}

static int32_t point_field(const struct v8_translations *translations, uint32_t point, unsigned field)
{
	return v8_small_integer(v8_element(translations->vm, translations->data,
	                                   FIRST_POINT + (uint64_t)point * POINT_SIZE + field));
}

int32_t v8_translations_exit(const struct v8_translations *translations, uint32_t point)
{
	return point_field(translations, point, POINT_EXIT);
}

static bool read_frame(const struct v8_translations *translations, struct cursor operands,
                       struct v8_unfolded_frame *frame)
{
	const struct v8 *vm = translations->vm;
	struct v8_array literals =
		v8_elements(vm, v8_element(vm, translations->data, vm->version->literals_index));
	struct v8_array protected_literals =
		v8_elements(vm, v8_element(vm, translations->data, PROTECTED_LITERALS));
	frame->bytecode_offset = v8_read_signed(&operands);
	frame->function = v8_function(vm, v8_element(vm, literals, v8_read_signed(&operands)));
	frame->bytecode = v8_element(vm, protected_literals, v8_read_signed(&operands));
	return frame->function && v8_is(vm, frame->bytecode, V8_BYTECODE_ARRAY);
}

size_t v8_translations_unfold(const struct v8_translations *translations, uint32_t point,
                              struct v8_unfolded_frame *frames)
{
	struct reader reader = {translations->bytes, translations->bytes};
	uint32_t start = point < translations->point_count
	                         ? (uint32_t)point_field(translations, point, POINT_TRANSLATION)
	                         : UINT32_MAX;
	cursor_take(&reader.own, start);
	struct operation operation = take_operation(&reader.own);
	if (operation.opcode != BEGIN && operation.opcode != BEGIN_WITH_FEEDBACK)
		return 0;
	cursor_take(&reader.base, start - cursor_uleb(&operation.operands));
	take_operation(&reader.base);

	size_t count = 0;
	for (int32_t frames_left = v8_read_signed(&operation.operands); frames_left > 0;
	     frames_left -= operation.opcode <= LAST_FRAME) {
		if (!next_operation(&reader, &operation))
			return 0;
		if (operation.opcode <= LAST_JAVASCRIPT_FRAME &&
		    (count == V8_MOST_UNFOLDED_FRAMES ||
		     !read_frame(translations, operation.operands, &frames[count++])))
			return 0;
	}
	return count;
}
