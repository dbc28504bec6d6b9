/* V8's scripts: what each is called, which functions it has, and the line and column of an offset in it. */
#pragma once

#include "common/vm/code_tables.h"
#include "common/vm/v8/v8_objects.h"

struct v8_script {
	uint64_t object;
	int32_t id, line_offset, column_offset;
	struct v8_array line_ends;
	const int32_t *counted_ends; /* stands in for those in the heap, or is NULL */
	uint64_t last_line;          /* where v8_locate last was, and starts its next search */
};

/* Lines and columns count from 1, and are 0 if not known. */
struct v8_location {
	uint32_t line, column;
};

bool v8_function_script(const struct v8 *vm, uint64_t function, struct v8_script *script);
/* These three take a Script object. */
int32_t v8_script_id(const struct v8 *vm, uint64_t script);
/* Weak references. From V8 13 on, some of them are not to functions. */
struct v8_array v8_script_functions(const struct v8 *vm, uint64_t script);
/* The Managed object of a WebAssembly module. Other scripts have a number there. */
uint64_t v8_script_webassembly(const struct v8 *vm, uint64_t script);
/* Its sourceURL, else its name, else for an eval where that was called. */
void v8_put_script_name(const struct v8 *vm, const struct v8_script *script, struct buffer *out);
/* The name alone, as V8 puts it in the names of code. */
bool v8_put_script_origin(const struct v8 *vm, const struct v8_script *script, struct buffer *out);
/* Fills in all facts but the time, and appends the name, and the text if that names a source map; of a large
 * script whose map is a file, only the comment that does so. False for
 * Node's own scripts and for nameless ones without a map, which no file is ever compared with. */
bool v8_describe_script(const struct v8 *vm, const struct v8_script *script, struct script_facts *facts,
                        struct buffer *name, struct buffer *text);
struct v8_location v8_locate(const struct v8 *vm, struct v8_script *script, int32_t offset);
