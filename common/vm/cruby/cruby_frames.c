#include "common/vm/cruby/cruby_frames.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "jitstack/journal.h"

#define WORD ((uint64_t)8)

enum {
	CONTEXT_STACK = 0,
	CONTEXT_STACK_WORDS = 1,
	CONTEXT_FRAME = 2,
	CONTEXT_INTERRUPTS = 4, /* those that are pending, then those that are masked */
	CONTEXT_THREAD = 6,
	LEAST_STACK_WORDS = 1 << 8,
	MOST_STACK_WORDS = 1 << 28,
	LARGEST_TLS = 1 << 14
};
enum { FRAME_PC = 0, FRAME_VALUES_END = 1, FRAME_BYTECODE = 2, FRAME_ENVIRONMENT = 4, MOST_FRAME_WORDS = 8 };
/* In an environment's word of flags. */
enum { KIND_MASK = 0x7fff0001, KIND_C_FUNCTION = 0x55550001, KIND_DUMMY = 0x79990001 };
enum { IS_LOCAL = 0x02, FINISHES = 0x20, IS_C_FRAME = 0x80, DEEPEST_NESTING = 256 };
enum {
	INTERNAL_KIND_SHIFT = 12,
	INTERNAL_KIND_MASK = 0xf,
	SPECIAL_VARIABLES = 2,
	METHOD_ENTRY = 6,
	BYTECODE = 7
};
enum {
	VARIABLES_METHOD_ENTRY = 8,
	ENTRY_DEFINITION = 16,
	ENTRY_OWNER = 32,
	DEFINITION_ID = 32,
	BYTECODE_BODY = 16
};
enum { BODY_PATH = 64, BODY_BASE_LABEL = 72, BODY_LABEL = 80, BODY_FIRST_LINE = 88 };
enum { LINE_ENTRY_SIZE = 12, LINE_INFO_COUNT = 16, LINE_INFO_RANKS = 24, LINE_INFO_SIZE = 32 };
enum { WORDS_UP_TO_ENCLOSING = 4 };

static uint64_t word(const struct cruby *vm, uint64_t address)
{
	return memory_word(vm->memory, address);
}

static uint64_t environment_flags(const struct cruby *vm, uint64_t frame)
{
	return word(vm, word(vm, frame + FRAME_ENVIRONMENT * WORD));
}

static uint64_t stack_end(const uint64_t *head)
{
	return head[CONTEXT_STACK] + head[CONTEXT_STACK_WORDS] * WORD;
}

bool cruby_may_be_context(const struct cruby *vm, const uint64_t *head)
{
	return head[CONTEXT_STACK_WORDS] >= LEAST_STACK_WORDS &&
	       head[CONTEXT_STACK_WORDS] < MOST_STACK_WORDS && head[CONTEXT_FRAME] > head[CONTEXT_STACK] &&
	       head[CONTEXT_FRAME] < stack_end(head) &&
	       (stack_end(head) - head[CONTEXT_FRAME]) % vm->version->frame_size == 0;
}

uint64_t cruby_outermost_frame(const struct cruby *vm, const uint64_t *head)
{
	return stack_end(head) - vm->version->frame_size;
}

struct cruby_frames cruby_frames_of(const struct cruby *vm, uint64_t context)
{
	uint64_t head[CRUBY_CONTEXT_HEAD_WORDS];
	bool is_sound = context && context % WORD == 0 &&
	                memory_read(vm->memory, context, head, sizeof(head)) &&
	                cruby_may_be_context(vm, head) &&
	                (environment_flags(vm, cruby_outermost_frame(vm, head)) & KIND_MASK) == KIND_DUMMY;
	return is_sound ? (struct cruby_frames){vm, head[CONTEXT_FRAME], stack_end(head), head[CONTEXT_STACK]}
	                : (struct cruby_frames){vm};
}

uint64_t cruby_values_end(const struct cruby_frames *frames)
{
	return MIN(word(frames->vm, frames->next + FRAME_VALUES_END * WORD), frames->next);
}

uint64_t cruby_context_thread(const struct cruby *vm, uint64_t context)
{
	return cruby_field(vm, context, CONTEXT_THREAD * WORD);
}

bool cruby_runs_postponed_job(const struct cruby *vm, uint64_t context)
{
	enum { POSTPONED_JOB = 0x04 };
	return cruby_field(vm, context, CONTEXT_INTERRUPTS * WORD) >> 32 & POSTPONED_JOB;
}

bool cruby_is_context(const struct cruby *vm, uint64_t context)
{
	return cruby_frames_of(vm, context).end;
}

uint64_t cruby_find_context_slot(const struct cruby *vm, uint64_t thread_pointer, bool tls_lies_above)
{
	for (uint64_t distance = WORD; distance < LARGEST_TLS; distance += WORD) {
		uint64_t slot = tls_lies_above ? -distance : distance;
		if (cruby_is_context(vm, word(vm, thread_pointer - slot)))
			return slot;
	}
	return 0;
}

static uint64_t internal_object(const struct cruby *vm, uint64_t value, unsigned kind)
{
	uint64_t flags, object = cruby_object(vm, value, CRUBY_INTERNAL, &flags);
	return (flags >> INTERNAL_KIND_SHIFT & INTERNAL_KIND_MASK) == kind ? object : 0;
}

/* A block's environment leads to its method's. A regular expression's match pushes the entry one step
 * away. */
static uint64_t find_method_entry(const struct cruby *vm, uint64_t environment)
{
	const uint64_t tag_mask = 3;
	for (int depth = 0; environment && depth < DEEPEST_NESTING && !(word(vm, environment) & IS_LOCAL);
	     depth++)
		environment = word(vm, environment - WORD) & ~tag_mask;
	uint64_t value = environment ? word(vm, environment - 2 * WORD) : 0;
	uint64_t entry = internal_object(vm, value, METHOD_ENTRY);
	uint64_t variables = entry ? 0 : internal_object(vm, value, SPECIAL_VARIABLES);
	return variables ? internal_object(vm, word(vm, variables + VARIABLES_METHOD_ENTRY), METHOD_ENTRY)
	                 : entry;
}

static void read_bytecode(const struct cruby *vm, uint64_t bytecode, struct cruby_frame *frame)
{
	struct {
		uint32_t type, size;
		uint64_t start;
	} head;
	bytecode = internal_object(vm, bytecode, BYTECODE);
	uint64_t body = bytecode ? word(vm, bytecode + BYTECODE_BODY) : 0;
	if (!body || !memory_read(vm->memory, body, &head, sizeof(head)))
		return;
	frame->type = head.type <= CRUBY_MAIN ? head.type : CRUBY_TOP;
	frame->body = body;
	frame->code_start = head.start;
	frame->code_end = head.start + head.size * WORD;
}

bool cruby_confirm_frames(const struct cruby *vm, uint64_t main_context)
{
	uint8_t bytes[32];
	struct buffer label = buffer_over(bytes, sizeof(bytes));
	struct cruby_frame frame = {0};
	uint64_t outermost = cruby_frames_of(vm, main_context).end - vm->version->frame_size;
	read_bytecode(vm, word(vm, outermost + FRAME_BYTECODE * WORD), &frame);
	cruby_put_frame_name(vm, &frame, &label);
	uint32_t line_count = word(vm, frame.body + vm->version->line_info + LINE_INFO_COUNT);
	return !strcmp(buffer_string(&label), "<main>") &&
	       line_count <= (frame.code_end - frame.code_start) / WORD;
}

/* C code pushes a frame before it marks it as finishing, so the caller's being C counts too. */
static bool begins_segment(const struct cruby_frames *frames, uint64_t flags)
{
	return (flags & FINISHES) ||
	       (frames->next < frames->end && (environment_flags(frames->vm, frames->next) & IS_C_FRAME));
}

uint64_t cruby_next_frame_key(const struct cruby_frames *frames)
{
	const struct cruby *vm = frames->vm;
	uint64_t fields[MOST_FRAME_WORDS] = {0}, size = vm->version->frame_size;
	memory_read(vm->memory, frames->next, fields, size);
	uint64_t environment = fields[FRAME_ENVIRONMENT], flags = word(vm, environment);
	struct cruby_frames callers = {vm, frames->next + size, frames->end};
	const uint64_t key[] = {fields[FRAME_PC],
	                        fields[FRAME_BYTECODE],
	                        fields[size / WORD - 1] != 0,
	                        flags,
	                        begins_segment(&callers, flags),
	                        flags & IS_LOCAL ? 0 : word(vm, environment - WORD),
	                        word(vm, environment - 2 * WORD)};
	return hash_bytes(key, sizeof(key), 0);
}

bool cruby_frames_next(struct cruby_frames *frames, struct cruby_frame *frame)
{
	const struct cruby *vm = frames->vm;
	uint64_t fields[MOST_FRAME_WORDS], size = vm->version->frame_size;
	while (frames->next < frames->end && memory_read(vm->memory, frames->next, fields, size)) {
		uint64_t flags = word(vm, fields[FRAME_ENVIRONMENT]);
		bool is_c_function = (flags & KIND_MASK) == KIND_C_FUNCTION;
		frames->next += size;
		/* An extension is initialised under a frame that has bytecode, but never runs it. */
		if (!is_c_function && ((flags & KIND_MASK) == KIND_DUMMY || (flags & IS_C_FRAME) ||
		                       ((flags & FINISHES) && !fields[FRAME_PC])))
			continue;
		*frame = (struct cruby_frame){
			CRUBY_C_FUNCTION, .method_entry = find_method_entry(vm, fields[FRAME_ENVIRONMENT])};
		if (is_c_function)
			return true;
		frame->type = CRUBY_METHOD;
		frame->pc = fields[FRAME_PC];
		frame->environment = fields[FRAME_ENVIRONMENT];
		frame->begins_segment = begins_segment(frames, flags);
		frame->is_compiled = fields[size / WORD - 1]; /* where generated code returns to */
		read_bytecode(vm, fields[FRAME_BYTECODE], frame);
		return true;
	}
	return false;
}

/* An environment's address is that of its flags. Below are a link, a method entry, and then the variables. */
uint64_t cruby_last_local(const struct cruby *vm, const struct cruby_frame *frame)
{
	return word(vm, frame->environment - 3 * WORD);
}

uint8_t cruby_frame_flags(const struct cruby_frame *frame)
{
	return (frame->begins_segment ? JOURNAL_FRAME_BEGINS_SEGMENT : 0) |
	       (frame->type == CRUBY_C_FUNCTION ? JOURNAL_FRAME_IS_C_FUNCTION : 0) |
	       (frame->is_compiled ? JOURNAL_FRAME_IS_COMPILED : 0);
}

static uint64_t method_id(const struct cruby *vm, uint64_t entry)
{
	return cruby_field(vm, cruby_field(vm, entry, ENTRY_DEFINITION), DEFINITION_ID);
}

/* The collector may give the addresses of a body and a method entry to others, so what they hold counts too.
 */
uint64_t cruby_function_key(const struct cruby *vm, const struct cruby_frame *frame)
{
	struct {
		uint64_t body, method_entry, owner;
		uint64_t names[(BODY_FIRST_LINE - BODY_PATH) / WORD + 1];
	} key = {frame->body, frame->method_entry, cruby_field(vm, frame->method_entry, ENTRY_OWNER)};
	if (frame->body)
		memory_read(vm->memory, frame->body + BODY_PATH, key.names, sizeof(key.names));
	else
		key.names[0] = method_id(vm, frame->method_entry);
	return hash_bytes(&key, sizeof(key), 0);
}

/* The enclosing bytecode is the first that the body points at after its line information. */
static uint64_t enclosing_body(const struct cruby *vm, uint64_t body)
{
	struct cruby_frame outer = {0};
	uint64_t first = body + vm->version->line_info + LINE_INFO_SIZE;
	for (uint64_t i = 0; i < WORDS_UP_TO_ENCLOSING && !outer.body; i++)
		read_bytecode(vm, word(vm, first + i * WORD), &outer);
	return outer.body;
}

/* Evaluated code goes by the name of the code around it. Since 3.4 it no longer has a copy of that. */
static uint64_t naming_body(const struct cruby *vm, uint64_t body)
{
	for (int depth = 0; depth < DEEPEST_NESTING && (uint32_t)word(vm, body) == CRUBY_EVAL; depth++)
		body = enclosing_body(vm, body) ?: body;
	return body;
}

/* The label is as in "block in total", and ends in the base label. The owner goes in before that. */
void cruby_put_frame_name(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *out)
{
	uint64_t entry = frame->method_entry, owner = cruby_field(vm, entry, ENTRY_OWNER);
	if (frame->type == CRUBY_C_FUNCTION && entry) {
		size_t start = out->size;
		cruby_put_owner(vm, owner, out);
		if (!cruby_put_id(vm, method_id(vm, entry), out))
			out->size = start;
	}
	if (!frame->body)
		return;
	uint64_t body = frame->type == CRUBY_EVAL ? naming_body(vm, frame->body) : frame->body;
	uint64_t base = word(vm, body + BODY_BASE_LABEL);
	size_t start = out->size;
	if (!cruby_put_string(vm, word(vm, body + BODY_LABEL), out) || !owner)
		return;
	size_t end = out->size;
	cruby_put_string(vm, base, out);
	size_t length = out->size - end;
	out->size = end;
	if (!length || length > end - start || memcmp(out->data + end - length, out->data + end, length) != 0)
		return;
	out->size -= length;
	cruby_put_owner(vm, owner, out);
	cruby_put_string(vm, base, out);
}

/* A path that is not absolute comes in an array, with the absolute one or nil. */
void cruby_put_frame_path(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *out)
{
	uint64_t path = frame->body ? word(vm, frame->body + BODY_PATH) : 0;
	if (!cruby_put_string(vm, path, out) && !cruby_put_string(vm, cruby_element(vm, path, 1), out))
		cruby_put_string(vm, cruby_element(vm, path, 0), out);
}

uint32_t cruby_first_line(const struct cruby *vm, const struct cruby_frame *frame)
{
	int32_t line =
		frame->body
			? (int32_t)(word(vm, frame->body + BODY_FIRST_LINE) >> vm->version->has_small_slots)
			: 0;
	return MAX(line, 0);
}

/* How many line entries start at or before a position. The first positions have their counts spelled out;
 * then each block has a count, a count for each of its words, and a bit for each position. */
static uint64_t rank_of(const struct cruby *vm, uint64_t table, uint64_t position)
{
	enum {
		DIRECT = 54,
		DIRECT_PER_WORD = 9,
		DIRECT_BITS = 7,
		BLOCK = 512,
		BLOCK_SIZE = 80,
		WORD_COUNT_BITS = 9
	};
	if (position < DIRECT)
		return word(vm, table + position / DIRECT_PER_WORD * WORD) >>
		               position % DIRECT_PER_WORD * DIRECT_BITS &
		       ((1 << DIRECT_BITS) - 1);
	position -= DIRECT;
	uint64_t block = table + DIRECT / DIRECT_PER_WORD * WORD + position / BLOCK * BLOCK_SIZE,
		 index = position % BLOCK / 64;
	uint64_t before =
		index ? word(vm, block + WORD) >> (index - 1) * WORD_COUNT_BITS & ((1 << WORD_COUNT_BITS) - 1)
		      : 0;
	return (uint32_t)word(vm, block) + before +
	       __builtin_popcountll(word(vm, block + (2 + index) * WORD) << (63 - position % 64));
}

uint32_t cruby_line_at(const struct cruby *vm, const struct cruby_frame *frame, uint64_t address)
{
	if (address < frame->code_start || address >= frame->code_end)
		return 0;
	uint64_t info = frame->body + vm->version->line_info;
	uint32_t count = word(vm, info + LINE_INFO_COUNT);
	uint64_t rank = count > 1 ? rank_of(vm, word(vm, info + LINE_INFO_RANKS),
	                                    (address - frame->code_start) / WORD)
	                          : count;
	int32_t line =
		rank && rank <= count ? (int32_t)word(vm, word(vm, info) + (rank - 1) * LINE_ENTRY_SIZE) : 0;
	return MAX(line, 0);
}

/* The pc has passed the instruction already, unless none has run yet. */
uint32_t cruby_current_line(const struct cruby *vm, const struct cruby_frame *frame)
{
	return frame->pc % WORD ? 0 : cruby_line_at(vm, frame, frame->pc - (frame->pc != frame->code_start));
}
