#include "common/vm/v8/v8_code.h"

#include "common/base/alloc.h"

enum { WORD = 8, STREAM_CODE = 8, BYTECODE_LENGTH = 8, INTERPRETER_DATA_BYTECODE = 8 };
enum { INTERPRETER_DATA_TRAMPOLINE = 16, ASM_JS_DATA_MODULE = 8, CODE_STREAM = 32 };
enum { FUNCTION_DATA = 8, ADDRESS_BITS = 48, LARGEST_TABLE = 1 << 26 };
enum { POSITION_IS_EXTERNAL = 1, SCRIPT_OFFSET_BITS = 30, INLINING_BITS = 16, INLINED_CALL_SIZE = 16 };
enum { SAFEPOINTS_HAVE_DEOPTIMIZATION = 1, WIDTH_BITS = 3, WIDTH_MASK = 7 };

struct cursor v8_copy_bytes(const struct v8 *vm, struct v8_array bytes, struct buffer *storage)
{
	storage->size = 0;
	uint8_t *copy =
		bytes.count && bytes.count < LARGEST_TABLE ? buffer_extend(storage, bytes.count) : NULL;
	return cursor_over(copy && memory_read(vm->memory, bytes.start, copy, bytes.count) ? copy : NULL,
	                   bytes.count, false);
}

int32_t v8_read_signed(struct cursor *cursor)
{
	uint32_t value = cursor_uleb(cursor);
	return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* A file may have been replaced since it was loaded, so the table must prove itself: each scale's row starts
 * with the four prefix bytecodes, of one byte each. */
void v8_read_bytecode_sizes(struct v8 *vm, const struct memory *memory, uint64_t address, size_t size)
{
	static const uint8_t prefixes[] = {1, 1, 1, 1};
	size_t count = size / V8_OPERAND_SCALES;
	if (count < sizeof(prefixes) || size > sizeof(vm->bytecode_sizes) || size % V8_OPERAND_SCALES ||
	    !memory_read(memory, address, vm->bytecode_sizes, size))
		return;
	for (size_t row = 0; row < size; row += count)
		if (memcmp(vm->bytecode_sizes + row, prefixes, sizeof(prefixes)) != 0)
			return;
	vm->bytecode_count = count;
}

static uint64_t if_type(const struct v8 *vm, uint64_t value, enum v8_type type)
{
	return v8_is(vm, value, type) ? value : 0;
}

uint64_t v8_bytecode_at(const struct v8 *vm, uint64_t first_bytecode)
{
	return if_type(vm, first_bytecode - vm->version->bytecode_data + V8_POINTER_TAG, V8_BYTECODE_ARRAY);
}

uint64_t v8_code_at(const struct v8 *vm, uint64_t instructions)
{
	uint64_t holder = instructions - vm->instructions + V8_POINTER_TAG;
	return if_type(vm,
	               v8_is(vm, holder, V8_INSTRUCTION_STREAM) ? v8_field(vm, holder, STREAM_CODE) : holder,
	               V8_CODE);
}

bool v8_describe_code(const struct v8 *vm, uint64_t instructions, struct v8_code *code)
{
	enum { KIND_MASK = 15 };
	uint64_t holder = instructions - vm->instructions + V8_POINTER_TAG;
	*code = (struct v8_code){v8_code_at(vm, instructions)};
	if (!code->object || (code->object != holder && v8_field(vm, code->object, CODE_STREAM) != holder))
		return false;
	int32_t kind = (int32_t)(v8_field(vm, code->object, vm->version->code_flags) & KIND_MASK);
	code->size = v8_field(vm, code->object, vm->version->code_size);
	code->is_regular_expression = kind == vm->version->regular_expression_kind;
	if (kind >= vm->sparkplug_kind && (int64_t)kind - vm->sparkplug_kind <= V8_TURBOFAN - V8_SPARKPLUG)
		code->tier = V8_SPARKPLUG + (kind - vm->sparkplug_kind);
	if (code->tier >= V8_MAGLEV)
		code->function = v8_function(vm, v8_element(vm, v8_deoptimization_data(vm, code->object),
		                                            vm->version->inlining_positions_index - 1));
	return code->size;
}

/* A header starts with a pointer to its map, which few words of machine code look like. */
void v8_each_code(const struct v8 *vm, uint64_t start, uint64_t end,
                  void (*visit)(void *context, uint64_t instructions, const struct v8_code *code),
                  void *context)
{
	struct v8_code code;
	for (uint64_t at = start, map; at < end && memory_read_word(vm->memory, at, &map);
	     at += V8_CODE_ALIGNMENT)
		if (map % WORD == V8_POINTER_TAG && !(map >> ADDRESS_BITS) &&
		    v8_describe_code(vm, at + vm->instructions, &code))
			visit(context, at + vm->instructions, &code);
}

static uint64_t unwrap_bytecode(const struct v8 *vm, uint64_t value)
{
	return if_type(vm,
	               v8_is(vm, value, V8_INTERPRETER_DATA) ? v8_field(vm, value, INTERPRETER_DATA_BYTECODE)
	                                                     : value,
	               V8_BYTECODE_ARRAY);
}

uint64_t v8_function_bytecode(const struct v8 *vm, uint64_t function)
{
	uint64_t data = v8_field(vm, function, FUNCTION_DATA);
	return v8_is(vm, data, V8_CODE) ? v8_baseline_bytecode(vm, data) : unwrap_bytecode(vm, data);
}

/* In V8 10, the Code object holds the instructions itself. */
static uint64_t instructions_of(const struct v8 *vm, uint64_t code)
{
	if (!v8_is(vm, code, V8_CODE))
		return 0;
	uint64_t holder = vm->types[V8_INSTRUCTION_STREAM] < 0
	                          ? code
	                          : if_type(vm, v8_field(vm, code, CODE_STREAM), V8_INSTRUCTION_STREAM);
	return holder ? holder - V8_POINTER_TAG + vm->instructions : 0;
}

uint64_t v8_function_sparkplug_code(const struct v8 *vm, uint64_t function)
{
	return instructions_of(vm, v8_field(vm, function, FUNCTION_DATA));
}

uint64_t v8_function_trampoline(const struct v8 *vm, uint64_t function)
{
	uint64_t data = v8_field(vm, function, FUNCTION_DATA);
	if (v8_is(vm, data, V8_CODE))
		data = v8_field(vm, data, vm->version->code_deoptimization_data);
	return v8_is(vm, data, V8_INTERPRETER_DATA)
	               ? instructions_of(vm, v8_field(vm, data, INTERPRETER_DATA_TRAMPOLINE))
	               : 0;
}

uint64_t v8_function_webassembly(const struct v8 *vm, uint64_t function)
{
	/* From V8 13 on, this is a second field for data, right after the first. */
	uint64_t data =
		if_type(vm, v8_field(vm, function, vm->version->function_script - 3 * WORD), V8_ASM_JS_DATA);
	return data ? v8_field(vm, data, ASM_JS_DATA_MODULE) : 0;
}

uint64_t v8_baseline_bytecode(const struct v8 *vm, uint64_t code)
{
	return unwrap_bytecode(vm, v8_field(vm, code, vm->version->code_deoptimization_data));
}

struct v8_array v8_bytecodes(const struct v8 *vm, uint64_t bytecode)
{
	int32_t length = v8_small_integer(v8_field(vm, bytecode, BYTECODE_LENGTH));
	return (struct v8_array){bytecode - V8_POINTER_TAG + vm->version->bytecode_data,
	                         length > 0 ? length : 0};
}

struct v8_array v8_deoptimization_data(const struct v8 *vm, uint64_t code)
{
	return v8_elements(vm, v8_field(vm, code, vm->version->code_deoptimization_data));
}

struct v8_array v8_code_table(const struct v8 *vm, uint64_t code)
{
	return v8_bytes(vm, v8_field(vm, code, vm->version->code_positions));
}

bool v8_read_bytecode_size(const struct memory *memory, uint64_t bytecode, uint32_t *size)
{
	uint64_t length = 0;
	bool has_read = memory_read_word(memory, bytecode - V8_POINTER_TAG + BYTECODE_LENGTH, &length);
	*size = (uint32_t)v8_small_integer(length);
	return has_read;
}

struct v8_array v8_bytecode_table(const struct v8 *vm, uint64_t bytecode)
{
	return v8_bytes(vm, v8_field(vm, bytecode, vm->version->bytecode_positions));
}

static struct v8_position decode_position(uint64_t raw)
{
	return (struct v8_position){
		.script_offset = raw & POSITION_IS_EXTERNAL
	                                 ? -1
	                                 : (int32_t)(raw >> 1 & ((1U << SCRIPT_OFFSET_BITS) - 1)) - 1,
		.inlining = (int32_t)(raw >> (1 + SCRIPT_OFFSET_BITS) & ((1U << INLINING_BITS) - 1)) - 1,
	};
}

struct v8_positions v8_positions_start(const struct v8 *vm, struct cursor table)
{
	return (struct v8_positions){table, vm->version->position_flag_bits, .code_offset = -1};
}

bool v8_positions_next(struct v8_positions *positions, struct v8_position *position)
{
	uint64_t code_delta = cursor_uleb(&positions->rest) >> positions->flag_bits,
		 zigzag = cursor_uleb(&positions->rest);
	positions->code_offset = (int32_t)(positions->code_offset + code_delta);
	positions->raw += zigzag >> 1 ^ -(zigzag & 1);
	*position = decode_position(positions->raw);
	return !positions->rest.failed;
}

struct v8_location v8_put_bytecode_rows(const struct v8 *vm, uint64_t bytecode, struct v8_script *script,
                                        struct buffer *rows, struct buffer *scratch)
{
	struct v8_location start = {0};
	struct v8_array table = bytecode ? v8_bytecode_table(vm, bytecode) : (struct v8_array){0};
	struct v8_positions positions = v8_positions_start(vm, v8_copy_bytes(vm, table, scratch));
	for (struct v8_position position; v8_positions_next(&positions, &position);) {
		struct v8_location location = v8_locate(vm, script, position.script_offset);
		start = positions.code_offset < 0 ? location : start;
		struct line_row row = {MAX(positions.code_offset, 0), location.line,
		                       .column = location.column};
		buffer_put(rows, &row, sizeof(row));
	}
	return start;
}

bool v8_inlined_call(const struct v8 *vm, struct v8_array data, int32_t inlining,
                     struct v8_inlined_call *call)
{
	struct v8_array calls = v8_bytes(vm, v8_element(vm, data, vm->version->inlining_positions_index));
	if (inlining < 0 || (uint64_t)inlining >= calls.count / INLINED_CALL_SIZE)
		return false;
	uint64_t entry = calls.start + (uint64_t)inlining * INLINED_CALL_SIZE;
	int32_t literal = (int32_t)memory_word(vm->memory, entry + WORD);
	struct v8_array literals = v8_elements(vm, v8_element(vm, data, vm->version->literals_index));
	*call = (struct v8_inlined_call){literal < 0 ? 0 : v8_function(vm, v8_element(vm, literals, literal)),
	                                 decode_position(memory_word(vm->memory, entry))};
	return literal < 0 || call->function;
}

static uint32_t take(struct v8_safepoints *safepoints, size_t size)
{
	uint32_t value = 0;
	memory_read(safepoints->vm->memory, safepoints->at, &value, size);
	safepoints->at += size;
	return value;
}

/* The table follows the instructions. Maglev's has one more word in its header, and a byte in each entry. */
struct v8_safepoints v8_safepoints_start(const struct v8 *vm, uint64_t instructions, uint32_t size,
                                         bool is_maglev)
{
	struct v8_safepoints safepoints = {vm, instructions + size, .code_size = size};
	bool has_slot_count = vm->version->safepoints_start_with_slot_count;
	take(&safepoints, has_slot_count ? sizeof(uint32_t) : 0);
	uint32_t count = take(&safepoints, sizeof(uint32_t)), widths = take(&safepoints, sizeof(uint32_t));
	safepoints.at += is_maglev ? (has_slot_count ? 1 : 2) * sizeof(uint32_t) : 0;
	safepoints.trailing_size = (widths >> 1 & WIDTH_MASK) + is_maglev;
	safepoints.offset_size = widths >> (1 + WIDTH_BITS) & WIDTH_MASK;
	safepoints.index_size =
		widths & SAFEPOINTS_HAVE_DEOPTIMIZATION ? widths >> (1 + 2 * WIDTH_BITS) & WIDTH_MASK : 0;
	if (count < size && safepoints.offset_size <= sizeof(uint32_t) &&
	    safepoints.index_size <= sizeof(uint32_t))
		safepoints.left = count;
	return safepoints;
}

bool v8_safepoints_next(struct v8_safepoints *safepoints, struct v8_safepoint *safepoint)
{
	if (!safepoints->left)
		return false;
	safepoint->return_offset = take(safepoints, safepoints->offset_size);
	safepoint->deoptimization_index = (int32_t)(take(safepoints, safepoints->index_size) - 1);
	safepoint->trampoline =
		(int32_t)(take(safepoints, safepoints->index_size ? safepoints->offset_size : 0) - 1);
	safepoints->at += safepoints->trailing_size;
	/* Anything out of order or out of range means that this is not the table we took it for. */
	bool sound = safepoint->return_offset > safepoints->last_offset &&
	             safepoint->return_offset <= safepoints->code_size &&
	             safepoint->trampoline < (int64_t)safepoints->code_size;
	safepoints->last_offset = safepoint->return_offset;
	safepoints->left = sound ? safepoints->left - 1 : 0;
	return sound;
}
