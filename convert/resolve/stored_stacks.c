#include "convert/resolve/stored_stacks.h"

#include "convert/unwind/stack_format.h"

enum { LARGEST_STACK = 64 << 20, MOST_FRAMES = 1 << 20, LONGEST_SIZE_FIELD = 10 };

/* Each member is NULL if the owner is of another kind, or if its file is missing. */
struct stored_owner {
	struct code *code;
	const struct method *method;
	struct gap *label;
	uint64_t address; /* at which the code was loaded */
};

struct stored_frame {
	struct physical_frame frame;
	uint32_t flags;
	bool is_located;
	uint64_t generation; /* of the process in which its address was last looked up */
};

struct frame_numbers {
	uint32_t *items; /* outermost first */
	size_t count, capacity;
};

struct stack_parser {
	struct stored_stacks *stacks;
	struct process *process;
	struct cursor bytes;
};

static void free_numbers(void *numbers)
{
	if (numbers)
		vector_free((struct frame_numbers *)numbers);
	free(numbers);
}

void stored_stacks_open(struct stored_stacks *stacks, const struct origin *origin)
{
	enum { HEADER_SIZE = 16 };
	AUTO_FREE char *path = xformat("%s/" STACKS_FILE, origin->folder);
	zstd_reader_close(&stacks->reader);
	int_map_free_pointers(&stacks->threads, free_numbers);
	stacks->owners.count = stacks->frames.count = 0;
	stacks->is_open = false;
	stacks->warnings = origin->warnings;
	if (!is_regular_file(path))
		return;
	struct error *error = zstd_reader_open(&stacks->reader, path);
	const uint8_t *bytes = error ? NULL : window_peek(&stacks->reader.unpacked, HEADER_SIZE);
	struct cursor header = cursor_over(bytes, HEADER_SIZE, false);
	uint32_t magic = cursor_u32(&header), version = cursor_u32(&header);
	if (!error && (magic != STACKS_MAGIC || cursor_u64(&header) != origin->provenance->stacks_id))
		error = error_new(path, "it is damaged, or of another recording");
	if (!error && version != STACKS_VERSION)
		error = error_new(path, "it has version %u, and this jitstack reads version %d", version,
		                  STACKS_VERSION);
	stacks->is_open = !error;
	if (!error)
		window_take(&stacks->reader.unpacked, HEADER_SIZE);
	warnings_add_error(origin->warnings, error);
}

static struct code_source *find_open_source(const struct process *process, uint64_t time)
{
	vector_each (feed, &process->feeds)
		if (feed->source->dump && feed->source->dump->framed.time == time)
			return feed->source;
	return NULL;
}

/* A dump is known by the time in its header. */
static struct code_source *read_source(struct stack_parser *parser)
{
	uint64_t time = cursor_uleb(&parser->bytes);
	if (!find_open_source(parser->process, time))
		process_search_for_sources(parser->process);
	return find_open_source(parser->process, time);
}

static struct stored_owner read_code(struct stack_parser *parser)
{
	struct code_source *source = read_source(parser);
	uint64_t age = cursor_uleb(&parser->bytes);
	struct stored_owner owner = {.address = cursor_uleb(&parser->bytes)};
	if (!source)
		return owner;
	uint64_t time = source->dump->framed.time + age;
	const struct jitdump_entry *entries = source->timeline->items;
	/* Code is kept when it is first sampled, so a dump that is read as it grows is not in time order. */
	for (size_t i = source->may_grow ? source->timeline->count
	                                 : vector_count_up_to(source->timeline, time, time);
	     !owner.code && i-- && (source->may_grow || entries[i].time == time);)
		if (entries[i].time == time && entries[i].address == owner.address && !entries[i].is_move)
			owner.code = code_slot_code(code_source_slot(source, i));
	return owner;
}

static struct stored_owner read_method(struct stack_parser *parser)
{
	struct code_source *source = read_source(parser);
	uint64_t age = cursor_uleb(&parser->bytes), id = cursor_uleb(&parser->bytes);
	return (struct stored_owner){
		.method = source && source->journal
	                          ? journal_method(source->journal, id, source->dump->framed.time + age)
	                          : NULL};
}

static struct stored_owner read_label(struct stack_parser *parser)
{
	enum runtime_id runtime = runtime_find(cursor_string(&parser->bytes));
	struct gap label = {xstrdup(cursor_string(&parser->bytes)), runtime};
	return (struct stored_owner){
		.label = vector_push(&parser->stacks->labels, xmemdup(&label, sizeof(label)))};
}

static struct stored_owner read_owner(struct stack_parser *parser)
{
	struct stored_stacks *stacks = parser->stacks;
	uint64_t number = cursor_uleb(&parser->bytes);
	if (number != STORED_DEFINITION && number <= stacks->owners.count)
		return stacks->owners.items[number - 1];
	switch (number == STORED_DEFINITION ? cursor_u8(&parser->bytes) : 0) {
	case STORED_CODE:
		return vector_push(&stacks->owners, read_code(parser));
	case STORED_METHOD:
		return vector_push(&stacks->owners, read_method(parser));
	case STORED_LABEL:
		return vector_push(&stacks->owners, read_label(parser));
	default:
		cursor_fail(&parser->bytes);
		return (struct stored_owner){0};
	}
}

static void read_place_in_code(struct stack_parser *parser, struct physical_frame *frame)
{
	struct stored_owner owner = read_owner(parser);
	uint64_t offset = cursor_uleb(&parser->bytes);
	frame->pc = owner.address + offset + cursor_sleb(&parser->bytes);
	frame->place.mapped = true;
	if (owner.code && offset < owner.code->size) {
		frame->place.code = owner.code;
		frame->place.offset = offset;
	}
}

static void read_side(struct stack_parser *parser, struct physical_frame *frame)
{
	const struct gap *label = read_owner(parser).label;
	frame->side_flags = cursor_u8(&parser->bytes);
	if (label && runtime_table[label->runtime]->side_stack)
		frame->side_runtime = label->runtime;
	else
		cursor_fail(&parser->bytes);
}

static struct stored_frame read_frame(struct stack_parser *parser)
{
	uint32_t flags = cursor_uleb(&parser->bytes);
	struct physical_frame frame = {
		.place = {.mapped = flags & STORED_IS_MAPPED, .approximate = flags & STORED_IS_APPROXIMATE},
		.is_caller = flags & STORED_IS_CALLER};
	if (flags & STORED_HAS_CODE)
		read_place_in_code(parser, &frame);
	else
		frame.pc = cursor_uleb(&parser->bytes);
	if (flags & STORED_HAS_METHOD)
		frame.method = read_owner(parser).method;
	if (flags & (STORED_HAS_METHOD | STORED_IS_SIDE_FRAME))
		frame.position = cursor_sleb(&parser->bytes);
	if (flags & STORED_IS_SIDE_FRAME)
		read_side(parser, &frame);
	if (flags & STORED_HAS_GAP)
		frame.gap = read_owner(parser).label;
	if (!frame.place.code && !is_side_frame(&frame))
		frame.method = NULL;
	frame.identity = parser->stacks->frames.count + 1;
	return (struct stored_frame){frame, flags};
}

/* A frame's definition has an address or an offset of its own, so in a real file it packs to over a byte. */
static bool has_too_many_frames(const struct stored_stacks *stacks)
{
	enum { FREE_FRAMES = 1 << 18, MOST_PER_BYTE = 8 };
	return stacks->frames.count > FREE_FRAMES + stacks->reader.packed.offset * MOST_PER_BYTE;
}

static void read_numbers(struct stack_parser *parser, struct frame_numbers *numbers)
{
	struct stored_stacks *stacks = parser->stacks;
	uint64_t shared = cursor_uleb(&parser->bytes);
	if (shared > numbers->count)
		cursor_fail(&parser->bytes);
	numbers->count = MIN(shared, numbers->count);
	while (cursor_left(&parser->bytes)) {
		uint64_t number = cursor_uleb(&parser->bytes);
		if (number == STORED_DEFINITION) {
			vector_push(&stacks->frames, read_frame(parser));
			number = stacks->frames.count;
		}
		if (number > stacks->frames.count || numbers->count == MOST_FRAMES ||
		    has_too_many_frames(stacks))
			cursor_fail(&parser->bytes);
		vector_push(numbers, number);
	}
}

static void locate_frame(struct stored_frame *stored, struct process *process)
{
	struct physical_frame *frame = &stored->frame;
	struct place old = frame->place, found = process_locate(process, frame->pc - frame->is_caller);
	bool is_first = !stored->is_located;
	stored->is_located = true;
	/* A doubt about a perf map's line passes with time. */
	stored->generation = found.approximate ? 0 : process->generation;
	found.approximate |= !!(stored->flags & STORED_IS_APPROXIMATE);
	found.offset += !!(stored->flags & STORED_FOLLOWS_NO_CALL);
	frame->place = found;
	/* An address that means several things gives up its identity. */
	if (!is_first &&
	    (found.code != old.code || found.module != old.module || found.offset != old.offset ||
	     found.mapped != old.mapped || found.approximate != old.approximate))
		frame->identity = 0;
}

static void add_frames(struct stored_stacks *stacks, const struct frame_numbers *numbers,
                       struct process *process, bool machine_only, struct physical_stack *stack)
{
	vector_reserve(&stack->frames, stack->frames.count + numbers->count);
	for (size_t i = numbers->count; i--;) {
		struct stored_frame *stored = &stacks->frames.items[numbers->items[i] - 1];
		/* A side stack's labels have no address either. */
		if (machine_only ? is_side_frame(&stored->frame) || !stored->frame.pc
		                 : stored->flags & STORED_IS_REPLACED)
			continue;
		if ((stored->flags & STORED_BY_ADDRESS) && stored->generation != process->generation)
			locate_frame(stored, process);
		stack->frames.items[stack->frames.count++] = stored->frame;
	}
}

/* Each stack follows its size. The cursor has failed if the file has ended. */
static struct cursor take_stack(struct window *window)
{
	window_peek(window, LONGEST_SIZE_FIELD);
	struct cursor field = cursor_over(window_peek(window, 1), window_held(window), false);
	uint64_t size = cursor_uleb(&field);
	window_take(window, window_held(window) - cursor_left(&field));
	const uint8_t *bytes = field.failed || size > LARGEST_STACK ? NULL : window_peek(window, size);
	window_take(window, bytes ? size : 0);
	struct cursor stack = cursor_over(bytes, size, false);
	stack.failed = !bytes;
	return stack;
}

static struct frame_numbers *latest_stack_of(struct stored_stacks *stacks, int32_t tid)
{
	struct frame_numbers *numbers = int_map_get_pointer(&stacks->threads, (uint32_t)tid);
	if (!numbers)
		int_map_set_pointer(&stacks->threads, (uint32_t)tid, numbers = xcalloc(1, sizeof(*numbers)));
	return numbers;
}

bool stored_stacks_next(struct stored_stacks *stacks, struct process *process, int32_t tid, bool machine_only,
                        struct physical_stack *stack, struct stored_walk *walk)
{
	if (!stacks->is_open)
		return false;
	struct stack_parser parser = {stacks, process, take_stack(&stacks->reader.unpacked)};
	uint8_t flags = cursor_u8(&parser.bytes);
	bool has_frames = cursor_left(&parser.bytes);
	struct frame_numbers *numbers = has_frames ? latest_stack_of(stacks, tid) : NULL;
	if (has_frames)
		read_numbers(&parser, numbers);
	if (parser.bytes.failed || (flags & STORED_END_MASK) >= END_COUNT) {
		warnings_add(stacks->warnings, "%s: it is damaged or cut short, so reading stops there",
		             stacks->reader.file.path);
		return stacks->is_open = false;
	}
	if (has_frames)
		add_frames(stacks, numbers, process, machine_only, stack);
	stack->end = flags & STORED_END_MASK;
	*walk = (struct stored_walk){flags & STORED_WAS_UNWOUND, flags & STORED_COPY_WAS_FULL};
	return true;
}

void stored_stacks_note_exit(struct stored_stacks *stacks, int32_t tid)
{
	free_numbers(int_map_get_pointer(&stacks->threads, (uint32_t)tid));
	int_map_set(&stacks->threads, (uint32_t)tid, 0);
}

void stored_stacks_free(struct stored_stacks *stacks)
{
	vector_each (label, &stacks->labels) {
		free((char *)(*label)->label);
		free(*label);
	}
	vector_free(&stacks->labels);
	vector_free(&stacks->owners);
	vector_free(&stacks->frames);
	int_map_free_pointers(&stacks->threads, free_numbers);
	zstd_reader_close(&stacks->reader);
}
