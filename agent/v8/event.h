/* V8's JitCodeEvent, whose layout is the same in every version that Node has shipped. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct v8_event {
	enum { V8_CODE_ADDED, V8_CODE_MOVED, V8_CODE_REMOVED, V8_LINE, V8_LINES_START, V8_LINES_END } type;
	enum { V8_EVENT_BYTECODE, V8_EVENT_MACHINE_CODE, V8_EVENT_WEBASSEMBLY } code_type;
	const void *start;
	size_t size;
	const uint64_t
		*function; /* a handle, which the API calls the script; NULL for builtins and WebAssembly */
	void *user_data;   /* ours, from V8_LINES_START to V8_LINES_END */
	const void *webassembly_source;
	union {
		struct {
			const char *text; /* with no NUL */
			size_t length;
		} name;
		struct {
			size_t code_offset, script_offset;
			int kind;
		} line;
		const void *new_start;
	};
	void *isolate;
};

enum { V8_EVENTS_WITH_EXISTING_CODE = 1 };
