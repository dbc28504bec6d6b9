#include "convert/symbol/jit.h"

#include "convert/symbol/names.h"

struct code_symbols {
	struct frame function;
	struct jit_lines lines;
	uint32_t *shown_ranges; /* from the runtime's correct_positions, or NULL */
	bool has_corrected;
};

static void set_origin(struct frame *frame, const struct vm_description *vm, const struct method *method,
                       struct intern_table *strings)
{
	const char *origin = int_map_get_pointer(&vm->origins, method->class_origin);
	if (!origin)
		return;
	frame->origin = intern_string(strings, origin);
	frame->is_main = origin == vm->main_origin;
	frame->main_package = frame->is_main ? intern_string(strings, vm->main_package) : 0;
}

static struct frame describe_method(const struct method *method, const struct code_source *source,
                                    struct intern_table *strings)
{
	enum runtime_id runtime = source->runtime;
	struct frame frame = {
		.name = intern_string(strings, method->name),
		.signature = intern_string(strings, method->signature),
		.file = intern_string(strings, method->file),
		.start_line = method->start_line,
		.start_column = method->start_column,
		.runtime = runtime,
		.is_jit = true,
		.script = method->script,
	};
	set_origin(&frame, source->description, method, strings);
	if (runtime_table[runtime]->adjust_method_frame)
		runtime_table[runtime]->adjust_method_frame(method, strings, &frame);
	return frame;
}

/* A method is in many places, by inlining, and its texts are long. */
static struct frame method_frame(struct jit_symbols *jit, const struct method *method,
                                 const struct code_source *source, enum frame_kind kind,
                                 struct intern_table *strings)
{
	if (!method)
		return (struct frame){.runtime = source->runtime, .is_jit = true};
	size_t number = int_map_get(&jit->method_numbers, (uintptr_t)method);
	if (!number) {
		vector_push(&jit->methods, describe_method(method, source, strings));
		int_map_set(&jit->method_numbers, (uintptr_t)method, number = jit->methods.count);
	}
	struct frame frame = jit->methods.items[number - 1];
	frame.kind = kind;
	return frame;
}

static struct method_row set_position(struct frame *frame, const struct method *method, int64_t position,
                                      struct intern_table *strings)
{
	struct method_row row = method ? method_row_at(method, position) : (struct method_row){0};
	uint32_t file = row.origin.function ? row.origin.call_file : row.origin.file;
	frame->file = file ? intern_string(strings, method->texts + file) : frame->file;
	frame->line = row.origin.function ? row.origin.call_line : row.line;
	frame->column = row.column;
	frame->bytecode_plus_one = position >= 0 ? position + 1 : 0;
	return row;
}

/* Adds a method's frame at a position, after that of a function that Kotlin has inlined there. */
static void add_method_frames(struct frame frame, const struct method *method, int64_t position,
                              struct intern_table *strings, struct frame_list *frames)
{
	struct method_row row = set_position(&frame, method, position, strings);
	if (row.origin.function)
		vector_push(
			frames,
			(struct frame){.name = intern_string(strings, method->texts + row.origin.function),
		                       .file = intern_string(strings, method->texts + row.origin.file),
		                       .tier = frame.tier,
		                       .line = row.line,
		                       .runtime = frame.runtime,
		                       .kind = KIND_INLINED,
		                       .approximate = frame.approximate,
		                       .is_jit = true});
	vector_push(frames, frame);
}

static bool has_inline_tree(const struct code *code)
{
	return code->facts && code->facts->ends.count;
}

static struct frame describe_function(struct jit_symbols *jit, const struct code *code,
                                      struct intern_table *strings)
{
	const struct method *method =
		code->facts && code->facts->method_id ? code_method(code, code->facts->method_id) : NULL;
	struct frame named = parse_code_name(code->name, code->source->runtime, strings);
	struct frame frame =
		method ? method_frame(jit, method, code->source,
	                              named.kind == KIND_INTERPRETED ? KIND_INTERPRETED : KIND_COMPILED,
	                              strings)
		       : named;
	frame.tier =
		code->facts && *code->facts->tier ? intern_string(strings, code->facts->tier) : named.tier;
	return frame;
}

static void read_lines(struct jit_symbols *jit, struct code_symbols *symbols, const struct code *code,
                       struct intern_table *strings)
{
	enum runtime_id id = symbols->function.runtime;
	if (runtime_table[id]->read_lines)
		runtime_table[id]->read_lines(&jit->line_caches[id], &symbols->lines, code,
		                              &symbols->function, strings);
	else
		jit_lines_read(&symbols->lines, code, &symbols->function, strings);
}

static struct code_symbols *find_symbols(struct jit_symbols *jit, const struct code *code,
                                         struct intern_table *strings)
{
	struct code_symbols **slot = vector_slot(&jit->by_code, code->id);
	if (*slot)
		return *slot;
	struct code_symbols *symbols = *slot = xcalloc(1, sizeof(*symbols));
	symbols->function = describe_function(jit, code, strings);
	if (!jit->without_lines && !has_inline_tree(code))
		read_lines(jit, symbols, code, strings);
	return symbols;
}

struct frame jit_function(struct jit_symbols *jit, const struct code *code, struct intern_table *strings)
{
	return find_symbols(jit, code, strings)->function;
}

static void add_scope_frames(struct jit_symbols *jit, const struct code *code, struct scope_range range,
                             uint32_t tier, struct intern_table *strings, struct frame_list *frames)
{
	const struct inline_scope *scope;
	for (uint32_t number = range.scope; number; number = scope->caller) {
		scope = &code->facts->scopes.items[number - 1];
		const struct method *method = code_method(code, scope->method_id);
		struct frame frame = method_frame(jit, method, code->source,
		                                  scope->caller ? KIND_INLINED : KIND_COMPILED, strings);
		frame.tier = tier;
		frame.approximate = range.approximate;
		add_method_frames(frame, method, scope->position, strings, frames);
		if (scope->line) {
			vector_last(frames)->line = scope->line;
			vector_last(frames)->column = scope->column;
		}
	}
}

/* Correcting decodes all of the code, and most code is only ever sampled at its calls. */
static size_t corrected_range(struct code_symbols *symbols, const struct code *code, size_t index)
{
	const struct runtime *runtime = runtime_table[code->source->runtime];
	if (!symbols->has_corrected && runtime->correct_positions)
		symbols->shown_ranges = runtime->correct_positions(code);
	symbols->has_corrected = true;
	return symbols->shown_ranges ? symbols->shown_ranges[index] : index;
}

/* The range that ends at a return address is that of the call, and always right. */
static struct scope_range range_to_show(struct code_symbols *symbols, const struct physical_frame *physical,
                                        size_t index)
{
	const struct scope_range *ranges = physical->place.code->facts->ends.items;
	bool is_call = physical->is_caller && ranges[index].end == physical->place.offset + 1;
	size_t shown = is_call ? index : corrected_range(symbols, physical->place.code, index);
	return (struct scope_range){ranges[index].end, ranges[shown].scope,
	                            ranges[index].approximate || shown != index};
}

/* Past the last range lie a method's exits and slow paths, for which the compiler gives no position. */
static struct frame frame_past_ranges(const struct physical_frame *physical, struct frame function,
                                      struct intern_table *strings)
{
	const struct code *code = physical->place.code;
	const struct inline_scope *scope =
		&code->facts->scopes.items[vector_last(&code->facts->ends)->scope - 1];
	while (scope->caller)
		scope = &code->facts->scopes.items[scope->caller - 1];
	/* The stubs at a method's end are called from its body, which is then the next frame. */
	if (!physical->is_caller && code->facts->stubs_offset > 0 &&
	    physical->place.offset >= (uint64_t)code->facts->stubs_offset)
		return (struct frame){.name = intern_string(strings, "compiled method stub"),
		                      .runtime = function.runtime,
		                      .kind = KIND_STUB,
		                      .is_jit = true};
	/* A caller here has been deoptimized, or is in a barrier, and any line would be a guess. */
	if (!physical->is_caller)
		set_position(&function, code_method(code, scope->method_id), scope->position, strings);
	function.approximate = true;
	return function;
}

static struct frame frame_from_rows(const struct code_symbols *symbols, uint64_t offset)
{
	struct frame frame = symbols->function;
	const struct jit_row *row = jit_lines_find(&symbols->lines, offset);
	if (row && row->line) {
		frame.file = row->file;
		frame.line = row->line;
		frame.column = row->column;
		frame.approximate = symbols->lines.approximate;
	}
	return frame;
}

/* A method that makes no calls may have no positions at all, unless an agent listened as it was compiled. */
static void guess_first_line(struct frame *frame, const struct code *code, struct intern_table *strings)
{
	if (!runtime_table[frame->runtime]->leaf_methods_lack_positions || !code->facts ||
	    code->facts->role != JOURNAL_CODE_METHOD)
		return;
	set_position(frame, code_method(code, code->facts->method_id), -1, strings);
	frame->approximate |= frame->line != 0;
}

void jit_frames(struct jit_symbols *jit, const struct physical_frame *physical, struct intern_table *strings,
                struct frame_list *frames)
{
	const struct code *code = physical->place.code;
	if (physical->method) {
		add_method_frames(
			method_frame(jit, physical->method, code->source, KIND_INTERPRETED, strings),
			physical->method, physical->position, strings, frames);
		return;
	}
	struct code_symbols *symbols = find_symbols(jit, code, strings);
	if (!has_inline_tree(code)) {
		vector_push(frames, frame_from_rows(symbols, physical->place.offset));
		if (!physical->is_caller && !vector_last(frames)->line)
			guess_first_line(vector_last(frames), code, strings);
		return;
	}
	size_t passed = vector_count_up_to(&code->facts->ends, end, physical->place.offset);
	if (passed < code->facts->ends.count)
		add_scope_frames(jit, code, range_to_show(symbols, physical, passed), symbols->function.tier,
		                 strings, frames);
	else
		vector_push(frames, frame_past_ranges(physical, symbols->function, strings));
}

void jit_each_line_start(struct jit_symbols *jit, const struct code *code, struct intern_table *strings,
                         void (*visit)(void *context, uint64_t offset), void *context)
{
	visit(context, 0);
	if (!has_inline_tree(code)) {
		const struct jit_lines *lines = &find_symbols(jit, code, strings)->lines;
		vector_each (row, &lines->rows)
			visit(context, row->offset);
		return;
	}
	vector_each (range, &code->facts->ends)
		if (range->end < code->size)
			visit(context, range->end);
}

void jit_symbols_free(struct jit_symbols *jit)
{
	vector_each (symbols, &jit->by_code) {
		if (!*symbols)
			continue;
		vector_free(&(*symbols)->lines.rows);
		free((*symbols)->shown_ranges);
		free(*symbols);
	}
	vector_free(&jit->by_code);
	vector_free(&jit->methods);
	int_map_free(&jit->method_numbers);
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (jit->line_caches[id])
			runtime_table[id]->free_line_cache(jit->line_caches[id]);
}
