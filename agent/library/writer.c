/* The public face of the agents' writer. */
#pragma GCC visibility push(default)
#include "jitstack/writer.h"
#pragma GCC visibility pop

#include <errno.h>
#include <string.h>

#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/jit/eh_frame.h"

enum { DEEPEST_INLINING = 256, REMEMBERED_METHODS = 64 };

/* What one load is turned into. */
struct tables {
	struct buffer rows, scopes, ranges, frame_rules, methods;
	uint64_t written_methods[REMEMBERED_METHODS];
};

static void tables_free(struct tables *tables)
{
	BUFFERS_FREE(&tables->rows, &tables->scopes, &tables->ranges, &tables->frame_rules, &tables->methods);
}

/* A function is known by its name and file. To write its record again does no harm. */
static uint64_t add_method(struct tables *tables, const char *name, const char *file)
{
	uint64_t id = hash_bytes(file, strlen(file), hash_bytes(name, strlen(name), 0)) | 1;
	uint64_t *written = &tables->written_methods[id / 2 % REMEMBERED_METHODS];
	if (*written != id)
		journal_put_method(&tables->methods, clock_now(),
		                   &(struct method_entry){id, .name = name, .signature = "", .file = file});
	return *written = id;
}

/* Returns the innermost scope's number, or 0 if the line is not well formed. */
static uint32_t add_scopes(struct tables *tables, const char *name, const struct jitstack_line *line)
{
	const struct jitstack_line *chain[DEEPEST_INLINING + 1];
	size_t depth = 0;
	for (; line; line = line->call) {
		if (depth == ARRAY_SIZE(chain) || (line->call && !line->function))
			return 0;
		chain[depth++] = line;
	}
	uint32_t caller = 0;
	while (depth--) {
		line = chain[depth];
		struct inline_scope scope = {
			caller, -1, add_method(tables, line->call ? line->function : name, line->file ?: ""),
			line->line};
		buffer_put(&tables->scopes, &scope, sizeof(scope));
		caller = MAX(BUFFER_COUNT(tables->scopes, struct inline_scope), 1);
	}
	return caller;
}

static bool add_lines(struct tables *tables, const struct jitstack_code *code)
{
	if (code->line_count && code->lines->offset)
		scope_ranges_add(&tables->ranges, code->lines->offset,
		                 add_scopes(tables, code->name,
		                            &(struct jitstack_line){
						    .file = code->lines->call ? NULL : code->lines->file}),
		                 false);
	for (size_t i = 0; i < code->line_count; i++) {
		const struct jitstack_line *line = &code->lines[i];
		uint32_t end = i + 1 < code->line_count ? line[1].offset : code->size,
			 scope = add_scopes(tables, code->name, line);
		if (!scope || line->offset > end)
			return false;
		if (line->offset == end)
			continue;
		line_rows_add(&tables->rows,
		              (struct line_row){line->offset, line->line, line->call, line->file ?: ""});
		scope_ranges_add(&tables->ranges, end, scope, false);
	}
	return true;
}

static bool add_frame_rules(struct tables *tables, const struct jitstack_code *code)
{
	uint32_t offset = 0;
	for (size_t i = 0; i < code->frame_rule_count; i++) {
		const struct jitstack_frame_rule *rule = &code->frame_rules[i];
		if (rule->offset < offset || rule->offset > code->size)
			return false;
		eh_frame_put_rule(&tables->frame_rules, rule->offset - offset, rule->size,
		                  rule->has_pushed_rbp);
		offset = rule->offset;
	}
	return true;
}

static uint64_t fail(int cause)
{
	errno = cause;
	return 0;
}

bool jitstack_writer_start(const char *text)
{
	struct agent_options options;
	agent_options_read(&options, text);
	return writer_is_active() || writer_start(&options, JOURNAL_RUNTIME_OTHER);
}

uint64_t jitstack_writer_load(const struct jitstack_code *code)
{
	CLEANUP(tables_free) struct tables tables = {0};
	if (!writer_is_active())
		return fail(EBADF);
	if (code->struct_size < sizeof(*code) || !code->name || !code->start || !code->size ||
	    !add_lines(&tables, code) || !add_frame_rules(&tables, code))
		return fail(EINVAL);
	if (tables.rows.failed || tables.scopes.failed || tables.ranges.failed || tables.frame_rules.failed ||
	    tables.methods.failed)
		return fail(ENOMEM);
	struct code_load load = code_load_of(code->start, code->size, code->name, JOURNAL_CODE_METHOD);
	load.frame_style = code->frame_rule_count ? FRAME_BY_RULES : FRAME_UNKNOWN;
	load.frame_rules = &tables.frame_rules;
	load.tier = code->tier;
	code_load_use_tables(&load, &tables.rows, &tables.scopes, &tables.ranges);
	uint64_t index = writer_load(&load, &tables.methods);
	return writer_is_active() ? index + 1 : fail(EBADF);
}

void jitstack_writer_move(uint64_t load, const void *from, const void *to, uint32_t size)
{
	if (load)
		writer_move((uintptr_t)from, (uintptr_t)to, size, load - 1);
}

void jitstack_writer_unload(const void *start)
{
	writer_unload(start);
}

void jitstack_writer_stop(void)
{
	writer_stop();
}
