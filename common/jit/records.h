/* Encodes jitdump and journal records into a buffer. No I/O and no state. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/vm/code_tables.h"
#include "jitstack/jitdump.h"
#include "jitstack/journal.h"

/* How to find the caller's frame, for readers of the jitdump. */
enum frame_style {
	FRAME_UNKNOWN,
	FRAME_NONE,                  /* the return address is where the call left it */
	FRAME_SIZED,                 /* frame_size bytes, once frame_complete is reached */
	FRAME_POINTER,               /* the usual chain */
	FRAME_POINTER_WITH_SAVED_SP, /* the same, but the caller's stack pointer is stored right below */
	FRAME_BY_RULES,              /* as eh_frame_put_rule has made them */
};

struct code_load {
	const void *start;
	uint32_t size;
	const char *name;
	const struct line_row *rows;
	size_t row_count;
	enum frame_style frame_style;
	const struct buffer *frame_rules;
	int32_t pid;      /* if set, it stands for the thread too, which saves asking the kernel for both */
	const void *copy; /* of the code, if that is another process's */

	/* The rest goes to the journal. Negative numbers are unknown. */
	enum journal_code_role role;
	const char *tier;
	uint64_t method;
	int64_t frame_size, frame_complete, original_pc_slot, stubs_offset;
	const struct inline_scope *scopes;
	size_t scope_count;
	const struct scope_range *ranges;
	size_t range_count;
};

struct method_entry {
	uint64_t id;     /* how inline scopes name it */
	uint64_t handle; /* how the interpreter's frames name it, or 0 */
	uint64_t bytecode_start;
	uint32_t bytecode_size;
	const char *name, *signature, *file;
	uint32_t start_line, start_column;
	const struct line_row *rows; /* by rising offset */
	size_t row_count;
	const char *texts; /* of the rows' origins */
	size_t texts_size;
	uint32_t class_origin; /* the number of a JOURNAL_ORIGIN record, or 0 */
};

struct journal_fact {
	const char *name;
	uint64_t value;
};

/* A load with only these fields set, and all others marked as unknown. */
struct code_load code_load_of(const void *start, size_t size, const char *name, enum journal_code_role role);
/* Points a load at three arrays. */
void code_load_use_tables(struct code_load *load, const struct buffer *rows, const struct buffer *scopes,
                          const struct buffer *ranges);

/* Opens a record of either file. Pass the result to record_end once the fields are in. */
size_t record_begin(struct buffer *out, uint32_t kind, uint64_t time);
void record_end(struct buffer *out, size_t start);

void jitdump_put_header(struct buffer *out, uint64_t time, int32_t pid);
/* The load, after its line table and unwinding record if it has them. */
void jitdump_put_load(struct buffer *out, uint64_t time, const struct code_load *load, uint64_t index);
void jitdump_put_move(struct buffer *out, uint64_t time, uint64_t from, uint64_t to, uint64_t size,
                      uint64_t index);

void journal_put_header(struct buffer *out, uint64_t time, int32_t pid, enum journal_runtime runtime);
void journal_put_code(struct buffer *out, uint64_t time, const struct code_load *load, uint64_t index);
void journal_put_method(struct buffer *out, uint64_t time, const struct method_entry *method);
void journal_put_script(struct buffer *out, uint64_t time, uint64_t first_method_id,
                        const struct script_facts *facts, const char *name, const char *text);
void journal_put_unload(struct buffer *out, uint64_t time, uint64_t address);
void journal_put_range_unload(struct buffer *out, uint64_t time, uint64_t address, uint64_t size);
void journal_put_handle_move(struct buffer *out, uint64_t time, uint64_t from, uint64_t to);
void journal_put_thread_name(struct buffer *out, uint64_t time, int32_t tid, const char *name);
void journal_put_facts(struct buffer *out, uint64_t time, const struct journal_fact *facts, size_t count);
/* One entry of a JOURNAL_REGIONS record. */
void journal_put_region(struct buffer *out, uint64_t start, uint64_t size, const char *name);
