#include "common/vm/v8/v8_scripts.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/vm/v8/v8_strings.h"

enum { WORD = 8, DEBUG_INFO_SCRIPT = 24 };
enum {
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_COLUMN_OFFSET = 32,
	SCRIPT_ID = 64,
	SCRIPT_EVAL_CALLER = 72,
	SCRIPT_WEBASSEMBLY = 80,
	SCRIPT_FUNCTIONS = 88
};

int32_t v8_script_id(const struct v8 *vm, uint64_t script)
{
	return v8_small_integer(v8_field(vm, script, SCRIPT_ID));
}

struct v8_array v8_script_functions(const struct v8 *vm, uint64_t script)
{
	return v8_elements(vm, v8_field(vm, script, SCRIPT_FUNCTIONS));
}

uint64_t v8_script_webassembly(const struct v8 *vm, uint64_t script)
{
	return v8_field(vm, script, SCRIPT_WEBASSEMBLY);
}

bool v8_function_script(const struct v8 *vm, uint64_t function, struct v8_script *script)
{
	uint64_t object = v8_function(vm, function)
	                          ? v8_field(vm, v8_function(vm, function), vm->version->function_script)
	                          : 0;
	/* Before Node 22, a debugger or a coverage tool puts its record in between. */
	if (v8_is(vm, object, V8_DEBUG_INFO))
		object = v8_field(vm, object, DEBUG_INFO_SCRIPT);
	if (!v8_is(vm, object, V8_SCRIPT))
		return false;
	*script = (struct v8_script){
		.object = object,
		.id = v8_script_id(vm, object),
		.line_offset = v8_small_integer(v8_field(vm, object, SCRIPT_LINE_OFFSET)),
		.column_offset = v8_small_integer(v8_field(vm, object, SCRIPT_COLUMN_OFFSET)),
		.line_ends = v8_elements(vm, v8_field(vm, object, V8_SCRIPT_LINE_ENDS)),
	};
	/* V8's stack traces count from the start of a script that gives itself a name. */
	if (v8_is_string(vm, v8_field(vm, object, vm->version->script_source_url)))
		script->line_offset = script->column_offset = 0;
	if (!script->line_ends.count && vm->count_lines) {
		const struct buffer *ends = vm->count_lines(vm->context, v8_field(vm, object, SCRIPT_SOURCE));
		script->counted_ends = BUFFER_ITEMS(*ends, int32_t);
		script->line_ends.count = BUFFER_COUNT(*ends, int32_t);
	}
	return true;
}

bool v8_put_script_origin(const struct v8 *vm, const struct v8_script *script, struct buffer *out)
{
	return v8_put_string(vm, v8_field(vm, script->object, SCRIPT_NAME), out);
}

static bool put_own_name(const struct v8 *vm, const struct v8_script *script, struct buffer *out)
{
	return v8_put_string(vm, v8_field(vm, script->object, vm->version->script_source_url), out) ||
	       v8_put_script_origin(vm, script, out);
}

void v8_put_script_name(const struct v8 *vm, const struct v8_script *script, struct buffer *out)
{
	struct v8_script caller;
	if (put_own_name(vm, script, out))
		return;
	bool is_eval = v8_function_script(vm, v8_field(vm, script->object, SCRIPT_EVAL_CALLER), &caller);
	buffer_put_text(out, is_eval ? "<eval in " : "<anonymous");
	if (is_eval && !put_own_name(vm, &caller, out))
		buffer_put_text(out, "eval");
	buffer_put_u8(out, '>');
}

/* A script that holds its map may be nowhere else, and as UTF-8 the first limit still fits into a record. One
 * whose map is a file is nearly always a file too, so it is worth copying only while that is cheap. */
static void put_mapped_text(const struct v8 *vm, uint64_t source, uint64_t map_url, struct buffer *text)
{
	enum { MOST_UNITS_WITH_MAP = 80 << 20, MOST_UNITS_WITHOUT_MAP = 1 << 18 };
	CLEANUP(buffer_free) struct buffer url = {0};
	v8_put_string(vm, map_url, &url);
	if (text_after(buffer_string(&url), "data:")) {
		v8_put_source(vm, source, MOST_UNITS_WITH_MAP, text);
	} else if (!v8_put_source(vm, source, MOST_UNITS_WITHOUT_MAP, text)) {
		buffer_put_text(text, "//# sourceMappingURL=");
		buffer_put_text(text, buffer_string(&url));
	}
}

bool v8_describe_script(const struct v8 *vm, const struct v8_script *script, struct script_facts *facts,
                        struct buffer *name, struct buffer *text)
{
	uint64_t source = v8_field(vm, script->object, SCRIPT_SOURCE);
	uint64_t map_url = v8_field(vm, script->object, vm->version->script_source_url + WORD);
	v8_put_script_name(vm, script, name);
	if (v8_is_string(vm, map_url))
		put_mapped_text(vm, source, map_url, text);
	else if (*buffer_string(name) == '<' || text_after(buffer_string(name), "node:"))
		return false;
	*facts = (struct script_facts){.line_offset = script->line_offset,
	                               .column_offset = script->column_offset,
	                               .line_count = script->line_ends.count};
	return v8_fingerprint_source(vm, source, &facts->fingerprint);
}

static int32_t line_end(const struct v8 *vm, const struct v8_script *script, uint64_t line)
{
	return script->counted_ends
	               ? script->counted_ends[line]
	               : v8_small_integer(memory_word(vm->memory, script->line_ends.start + line * WORD));
}

/* The first line that ends at or after `offset`. Positions come in clusters, so the search widens from the
 * last. */
static uint64_t find_line(const struct v8 *vm, const struct v8_script *script, int32_t offset)
{
	uint64_t count = script->line_ends.count, low = MIN(script->last_line, count), high = low;
	for (uint64_t step = 1; high < count && line_end(vm, script, high) < offset; step *= 4) {
		low = high + 1;
		high = MIN(high + step, count);
	}
	for (uint64_t step = 1; low > 0 && line_end(vm, script, low - 1) >= offset; step *= 4) {
		high = low - 1;
		low -= MIN(step, low);
	}
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (line_end(vm, script, middle) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct v8_location v8_locate(const struct v8 *vm, struct v8_script *script, int32_t offset)
{
	uint64_t low = script->last_line = find_line(vm, script, offset);
	int64_t line = (int64_t)low + script->line_offset + 1;
	int64_t column = (int64_t)offset + 1 +
	                 (low ? -1 - (int64_t)line_end(vm, script, low - 1) : script->column_offset);
	if (offset < 0 || low == script->line_ends.count || line < 1)
		return (struct v8_location){0};
	return (struct v8_location){line, MAX(column, 0)};
}
