#include "common/vm/v8/v8_code_map.h"

#include "common/base/hash.h"
#include "common/base/vector.h"

/* A function that the code contains. */
struct known_function {
	uint64_t object, id;
	struct v8_script script;
	size_t file_name;            /* an offset in file_names */
	size_t first_row, row_count; /* in bytecode_rows, once those have been read */
};

struct bytecode_row {
	int32_t bytecode_offset, script_offset;
};

struct mark {
	uint32_t offset, scope;
	bool approximate;
};

/* Callers repeat from one position to the next, so a few recent scopes are searched for an equal one. */
enum { RECENT_SCOPES = 8 };

uint64_t first_function_id(const void *isolate, const struct v8_script *script)
{
	/* Within an isolate this is one-to-one. Between isolates, a clash is as good as impossible. */
	return hash_bytes(&isolate, sizeof(isolate), 0) + ((uint64_t)(uint32_t)script->id << 32);
}

uint64_t function_id(const struct v8 *vm, const void *isolate, uint64_t function,
                     const struct v8_script *script)
{
	return first_function_id(isolate, script) + v8_function_number(vm, function);
}

void code_map_reset(struct code_map *map, const struct v8 *vm, const void *isolate, bool wants_rows)
{
	map->wants_rows = wants_rows;
	map->recent.function = 0;
	map->vm = vm;
	map->isolate = isolate;
	map->lacks_lines = false;
	map->functions.size = map->scopes.size = map->scope_functions.size = map->marks.size = 0;
	map->bytecode_rows.size = map->rows.size = map->ranges.size = map->file_names.size = 0;
}

static struct known_function *find_function(struct code_map *map, uint64_t object)
{
	struct known_function *known = BUFFER_ITEMS(map->functions, struct known_function), added = {object};
	size_t count = BUFFER_COUNT(map->functions, struct known_function);
	for (size_t i = 0; i < count; i++)
		if (known[i].object == object)
			return &known[i];
	if (!v8_function_script(map->vm, object, &added.script))
		return NULL;
	map->lacks_lines |= !added.script.line_ends.count;
	added.id = map->isolate ? function_id(map->vm, map->isolate, object, &added.script) : object;
	size_t same_script = 0;
	while (same_script < count && known[same_script].script.object != added.script.object)
		same_script++;
	added.file_name = same_script < count ? known[same_script].file_name : map->file_names.size;
	if (same_script == count && map->wants_rows) {
		v8_put_script_name(map->vm, &added.script, &map->file_names);
		buffer_put_u8(&map->file_names, 0);
	}
	buffer_put(&map->functions, &added, sizeof(added));
	return map->functions.failed ? NULL : &BUFFER_ITEMS(map->functions, struct known_function)[count];
}

static uint32_t add_scope(struct code_map *map, uint32_t caller, struct known_function *function,
                          int32_t script_offset, int32_t bytecode_offset)
{
	struct v8_location location = v8_locate(map->vm, &function->script, script_offset);
	struct inline_scope scope = {caller, bytecode_offset, function->id, location.line, location.column};
	size_t count = BUFFER_COUNT(map->scopes, struct inline_scope);
	for (size_t number = count; number > count - MIN(count, RECENT_SCOPES); number--)
		if (!memcmp(&BUFFER_ITEMS(map->scopes, struct inline_scope)[number - 1], &scope,
		            sizeof(scope)))
			return number;
	buffer_put(&map->scopes, &scope, sizeof(scope));
	buffer_put_u32(&map->scope_functions, function - BUFFER_ITEMS(map->functions, struct known_function));
	return BUFFER_COUNT(map->scopes, struct inline_scope);
}

uint32_t code_map_scope(struct code_map *map, uint32_t caller, uint64_t function, int32_t script_offset)
{
	struct known_function *known = find_function(map, function);
	return known ? add_scope(map, caller, known, script_offset, -1) : 0;
}

static void read_bytecode_rows(struct code_map *map, struct known_function *function, uint64_t bytecode)
{
	struct v8_positions positions = v8_positions_start(
		map->vm, v8_copy_bytes(map->vm, v8_bytecode_table(map->vm, bytecode), &map->scratch));
	function->first_row = BUFFER_COUNT(map->bytecode_rows, struct bytecode_row);
	for (struct v8_position position; v8_positions_next(&positions, &position);)
		buffer_put(&map->bytecode_rows,
		           &(struct bytecode_row){positions.code_offset, position.script_offset},
		           sizeof(struct bytecode_row));
	function->row_count = BUFFER_COUNT(map->bytecode_rows, struct bytecode_row) - function->first_row;
}

uint32_t code_map_bytecode_scope(struct code_map *map, uint32_t caller, uint64_t function, uint64_t bytecode,
                                 int32_t bytecode_offset)
{
	const struct recent_row *recent = &map->recent;
	if (function == recent->function && caller == recent->caller && bytecode_offset >= recent->start &&
	    bytecode_offset < recent->end)
		return recent->scope;
	struct known_function *known = find_function(map, function);
	if (!known)
		return 0;
	if (!known->row_count)
		read_bytecode_rows(map, known, bytecode);
	if (!known->row_count)
		return add_scope(map, caller, known, -1, bytecode_offset);
	struct {
		const struct bytecode_row *items;
		size_t count;
	} rows = {BUFFER_ITEMS(map->bytecode_rows, struct bytecode_row) + known->first_row, known->row_count};
	size_t passed = vector_count_up_to(&rows, bytecode_offset, bytecode_offset);
	const struct bytecode_row *row = &rows.items[passed ? passed - 1 : 0];
	map->recent = (struct recent_row){
		function, caller, add_scope(map, caller, known, row->script_offset, row->bytecode_offset),
		row->bytecode_offset, passed < rows.count ? rows.items[passed].bytecode_offset : INT32_MAX};
	return recent->scope;
}

void code_map_mark(struct code_map *map, uint32_t offset, uint32_t scope, bool approximate)
{
	size_t count = BUFFER_COUNT(map->marks, struct mark);
	const struct mark *last = count ? &BUFFER_ITEMS(map->marks, struct mark)[count - 1] : NULL;
	if (!scope ||
	    (last && (offset < last->offset || (scope == last->scope && approximate == last->approximate))))
		return;
	if (last && offset == last->offset)
		map->marks.size -= sizeof(struct mark);
	buffer_put(&map->marks, &(struct mark){offset, scope, approximate}, sizeof(struct mark));
}

static size_t count_marks_up_to(const struct code_map *map, uint32_t offset)
{
	struct {
		const struct mark *items;
		size_t count;
	} marks = {BUFFER_ITEMS(map->marks, struct mark), BUFFER_COUNT(map->marks, struct mark)};
	return vector_count_up_to(&marks, offset, offset);
}

uint32_t code_map_scope_at(const struct code_map *map, uint32_t offset)
{
	size_t passed = count_marks_up_to(map, offset);
	return passed ? BUFFER_ITEMS(map->marks, struct mark)[passed - 1].scope : 0;
}

void code_map_remark(struct code_map *map, uint32_t start, uint32_t end, uint32_t scope, bool approximate)
{
	size_t before = count_marks_up_to(map, start - 1), up_to_end = count_marks_up_to(map, end),
	       after = BUFFER_COUNT(map->marks, struct mark) - up_to_end;
	if (!scope || !up_to_end || !buffer_extend(&map->marks, 2 * sizeof(struct mark)))
		return;
	struct mark *marks = BUFFER_ITEMS(map->marks, struct mark);
	struct mark pair[] = {{start, scope, approximate}, marks[up_to_end - 1]};
	pair[1].offset = end;
	memmove(marks + before + 2, marks + up_to_end, after * sizeof(*marks));
	memcpy(marks + before, pair, sizeof(pair));
	map->marks.size = (before + 2 + after) * sizeof(*marks);
}

uint32_t code_map_caller(const struct code_map *map, uint32_t scope)
{
	return scope && !map->scopes.failed ? BUFFER_ITEMS(map->scopes, struct inline_scope)[scope - 1].caller
	                                    : 0;
}

static void add_row(struct code_map *map, uint32_t offset, uint32_t scope_number)
{
	const struct inline_scope *scope = &BUFFER_ITEMS(map->scopes, struct inline_scope)[scope_number - 1];
	const struct known_function *function = &BUFFER_ITEMS(
		map->functions,
		struct known_function)[BUFFER_ITEMS(map->scope_functions, uint32_t)[scope_number - 1]];
	if (scope->line)
		line_rows_add(&map->rows, (struct line_row){offset, scope->line, .inlined = scope->caller,
		                                            .file = (const char *)map->file_names.data +
		                                                    function->file_name});
}

bool code_map_finish(struct code_map *map, uint32_t size)
{
	const struct mark *marks = BUFFER_ITEMS(map->marks, struct mark);
	size_t count = BUFFER_COUNT(map->marks, struct mark);
	if (map->functions.failed || map->scopes.failed || map->scope_functions.failed || map->marks.failed ||
	    map->file_names.failed || map->bytecode_rows.failed)
		return false;
	for (size_t i = 0; i < count && marks[i].offset < size; i++) {
		struct scope_range range = {i + 1 < count ? MIN(marks[i + 1].offset, size) : size,
		                            marks[i].scope, marks[i].approximate || map->lacks_lines};
		buffer_put(&map->ranges, &range, sizeof(range));
		if (map->wants_rows)
			add_row(map, i ? marks[i].offset : 0, marks[i].scope);
	}

	return !map->rows.failed && !map->ranges.failed;
}

void code_map_free(struct code_map *map)
{
	BUFFERS_FREE(&map->functions, &map->scopes, &map->scope_functions, &map->marks, &map->bytecode_rows,
	             &map->rows, &map->ranges, &map->file_names, &map->scratch);
}
