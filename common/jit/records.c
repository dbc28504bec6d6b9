#include "common/jit/records.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "common/arch/host.h"
#include "common/jit/eh_frame.h"

struct code_load code_load_of(const void *start, size_t size, const char *name, enum journal_code_role role)
{
	return (struct code_load){start,
	                          size,
	                          name,
	                          .role = role,
	                          .frame_size = -1,
	                          .frame_complete = -1,
	                          .original_pc_slot = -1,
	                          .stubs_offset = -1};
}

void code_load_use_tables(struct code_load *load, const struct buffer *rows, const struct buffer *scopes,
                          const struct buffer *ranges)
{
	load->rows = BUFFER_ITEMS(*rows, struct line_row);
	load->row_count = BUFFER_COUNT(*rows, struct line_row);
	load->scopes = BUFFER_ITEMS(*scopes, struct inline_scope);
	load->scope_count = BUFFER_COUNT(*scopes, struct inline_scope);
	load->ranges = BUFFER_ITEMS(*ranges, struct scope_range);
	load->range_count = BUFFER_COUNT(*ranges, struct scope_range);
}

size_t record_begin(struct buffer *out, uint32_t kind, uint64_t time)
{
	size_t start = out->size;
	buffer_put_u32(out, kind);
	buffer_put_u32(out, 0);
	buffer_put_u64(out, time);
	return start;
}

void record_end(struct buffer *out, size_t start)
{
	buffer_patch_u32(out, start + sizeof(uint32_t), out->size - start);
}

void jitdump_put_header(struct buffer *out, uint64_t time, int32_t pid)
{
	buffer_put_u32(out, JITDUMP_MAGIC);
	buffer_put_u32(out, JITDUMP_VERSION);
	buffer_put_u32(out, JITDUMP_HEADER_SIZE);
	buffer_put_u32(out, HOST_MACHINE);
	buffer_put_u32(out, 0);
	buffer_put_u32(out, pid);
	buffer_put_u64(out, time);
	buffer_put_u64(out, 0);
}

static void put_row(struct buffer *out, uint64_t address, const struct line_row *row)
{
	buffer_put_u64(out, address);
	buffer_put_u32(out, row->line);
	buffer_put_u32(out, row->inlined);
	buffer_put_string(out, row->file);
}

static void put_debug_info(struct buffer *out, uint64_t time, const struct code_load *load)
{
	uint64_t address = (uintptr_t)load->start;
	size_t start = record_begin(out, JITDUMP_DEBUG_INFO, time);
	buffer_put_u64(out, address);
	buffer_put_u64(out, load->row_count + 1);
	for (size_t i = 0; i < load->row_count; i++)
		put_row(out, address + load->rows[i].offset, &load->rows[i]);
	/* perf gives the last row no length, so one more closes the table. */
	put_row(out, address + load->size, &load->rows[load->row_count - 1]);
	record_end(out, start);
}

static void put_unwinding_info(struct buffer *out, uint64_t time, const struct code_load *load)
{
	size_t start = record_begin(out, JITDUMP_UNWINDING_INFO, time), sizes_at = out->size;
	uint64_t sizes[3] = {0};
	buffer_put(out, sizes, sizeof(sizes));
	sizes[1] = eh_frame_put(out, load);
	/* With a mapped size of 0, perf does not unwind through the code at all. */
	sizes[0] = sizes[2] = out->size - sizes_at - sizeof(sizes);
	buffer_patch(out, sizes_at, sizes, sizeof(sizes));
	record_end(out, start);
}

static void put_thread(struct buffer *out, int32_t pid)
{
	buffer_put_u32(out, pid ?: getpid());
	buffer_put_u32(out, pid ?: syscall(SYS_gettid));
}

void jitdump_put_load(struct buffer *out, uint64_t time, const struct code_load *load, uint64_t index)
{
	if (load->row_count)
		put_debug_info(out, time, load);
	if (load->frame_style != FRAME_UNKNOWN)
		put_unwinding_info(out, time, load);
	size_t start = record_begin(out, JITDUMP_LOAD, time);
	put_thread(out, load->pid);
	buffer_put_u64(out, (uintptr_t)load->start);
	buffer_put_u64(out, (uintptr_t)load->start);
	buffer_put_u64(out, load->size);
	buffer_put_u64(out, index);
	buffer_put_string(out, load->name);
	/* No padding: perf takes the code from the record's end. */
	buffer_put(out, load->copy ?: load->start, load->size);
	record_end(out, start);
}

void jitdump_put_move(struct buffer *out, uint64_t time, uint64_t from, uint64_t to, uint64_t size,
                      uint64_t index)
{
	size_t start = record_begin(out, JITDUMP_MOVE, time);
	put_thread(out, 0);
	buffer_put_u64(out, to);
	buffer_put_u64(out, from);
	buffer_put_u64(out, to);
	buffer_put_u64(out, size);
	buffer_put_u64(out, index);
	record_end(out, start);
}

void journal_put_header(struct buffer *out, uint64_t time, int32_t pid, enum journal_runtime runtime)
{
	buffer_put_u32(out, JOURNAL_MAGIC);
	buffer_put_u32(out, JOURNAL_VERSION);
	buffer_put_u32(out, JOURNAL_HEADER_SIZE);
	buffer_put_u32(out, runtime);
	buffer_put_u32(out, 0);
	buffer_put_u32(out, pid);
	buffer_put_u64(out, time);
}

void journal_put_code(struct buffer *out, uint64_t time, const struct code_load *load, uint64_t index)
{
	size_t start = record_begin(out, JOURNAL_CODE, time);
	buffer_put_u64(out, index);
	buffer_put_uleb(out, load->role);
	buffer_put_string(out, load->tier ?: "");
	buffer_put_uleb(out, load->method);
	buffer_put_sleb(out, load->frame_size);
	buffer_put_sleb(out, load->frame_complete);
	buffer_put_sleb(out, load->original_pc_slot);
	buffer_put_sleb(out, load->stubs_offset);
	buffer_put_uleb(out, load->scope_count);
	for (size_t i = 0; i < load->scope_count; i++) {
		const struct inline_scope *scope = &load->scopes[i];
		buffer_put_uleb(out, scope->caller);
		buffer_put_sleb(out, (int64_t)(scope->method_id - load->method));
		buffer_put_sleb(out, scope->position);
		buffer_put_uleb(out, scope->line);
		buffer_put_uleb(out, scope->column);
	}
	buffer_put_uleb(out, load->range_count);
	for (size_t i = 0; i < load->range_count; i++) {
		buffer_put_uleb(out, load->ranges[i].end - (i ? load->ranges[i - 1].end : 0));
		buffer_put_uleb(out, (uint64_t)load->ranges[i].scope << 1 | load->ranges[i].approximate);
	}
	record_end(out, start);
}

static void put_origins(struct buffer *out, const struct method_entry *method)
{
	buffer_put_uleb(out, method->texts_size);
	if (!method->texts_size)
		return;
	buffer_put(out, method->texts, method->texts_size);
	for (size_t i = 0; i < method->row_count; i++) {
		const struct row_origin *origin = &method->rows[i].origin;
		buffer_put_uleb(out, origin->file);
		buffer_put_uleb(out, origin->function);
		buffer_put_uleb(out, origin->call_file);
		buffer_put_uleb(out, origin->call_line);
	}
}

void journal_put_method(struct buffer *out, uint64_t time, const struct method_entry *method)
{
	size_t start = record_begin(out, JOURNAL_METHOD, time);
	buffer_put_u64(out, method->id);
	buffer_put_u64(out, method->handle);
	buffer_put_u64(out, method->bytecode_start);
	buffer_put_uleb(out, method->bytecode_size);
	buffer_put_string(out, method->name);
	buffer_put_string(out, method->signature);
	buffer_put_string(out, method->file);
	buffer_put_uleb(out, method->start_line);
	buffer_put_uleb(out, method->start_column);
	buffer_put_uleb(out, method->row_count);
	for (size_t i = 0; i < method->row_count; i++) {
		buffer_put_uleb(out, method->rows[i].offset);
		buffer_put_uleb(out, method->rows[i].line);
		buffer_put_uleb(out, method->rows[i].column);
	}
	if (method->texts_size || method->class_origin)
		put_origins(out, method);
	if (method->class_origin)
		buffer_put_uleb(out, method->class_origin);
	record_end(out, start);
}

void journal_put_script(struct buffer *out, uint64_t time, uint64_t first_method_id,
                        const struct script_facts *facts, const char *name, const char *text)
{
	size_t start = record_begin(out, JOURNAL_SCRIPT, time);
	buffer_put_u64(out, first_method_id);
	buffer_put_u64(out, facts->fingerprint);
	buffer_put_u64(out, facts->loaded_after);
	buffer_put_sleb(out, facts->line_offset);
	buffer_put_sleb(out, facts->column_offset);
	buffer_put_uleb(out, facts->line_count);
	buffer_put_string(out, name);
	buffer_put_string(out, text);
	record_end(out, start);
}

void journal_put_unload(struct buffer *out, uint64_t time, uint64_t address)
{
	size_t start = record_begin(out, JOURNAL_UNLOAD, time);
	buffer_put_u64(out, address);
	record_end(out, start);
}

void journal_put_thread_name(struct buffer *out, uint64_t time, int32_t tid, const char *name)
{
	size_t start = record_begin(out, JOURNAL_THREAD_NAME, time);
	buffer_put_u32(out, tid);
	buffer_put_string(out, name);
	record_end(out, start);
}

void journal_put_range_unload(struct buffer *out, uint64_t time, uint64_t address, uint64_t size)
{
	size_t start = record_begin(out, JOURNAL_UNLOAD, time);
	buffer_put_u64(out, address);
	buffer_put_u64(out, size);
	record_end(out, start);
}

void journal_put_handle_move(struct buffer *out, uint64_t time, uint64_t from, uint64_t to)
{
	size_t start = record_begin(out, JOURNAL_HANDLE_MOVE, time);
	buffer_put_u64(out, from);
	buffer_put_u64(out, to);
	record_end(out, start);
}

void journal_put_facts(struct buffer *out, uint64_t time, const struct journal_fact *facts, size_t count)
{
	size_t start = record_begin(out, JOURNAL_FACTS, time);
	for (size_t i = 0; i < count; i++) {
		buffer_put_string(out, facts[i].name);
		buffer_put_uleb(out, facts[i].value);
	}
	record_end(out, start);
}

void journal_put_region(struct buffer *out, uint64_t start, uint64_t size, const char *name)
{
	buffer_put_uleb(out, start);
	buffer_put_uleb(out, size);
	buffer_put_string(out, name);
}
