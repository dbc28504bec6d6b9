#include "convert/debugger/api.h"

#include "common/arch/host.h"
#include "convert/backtrace/print.h"
#include "convert/debugger/machine_frames.h"
#include "convert/debugger/symbol_files.h"
#include "convert/read/snapshot/live.h"
#include "convert/write/escape.h"

struct jitstack_target {
	struct inspection inspection;
	char *symfs, *error;
	uint32_t warnings_given;
	struct buffer text;
};

static struct buffer *new_text(struct jitstack_target *target)
{
	target->text.size = 0;
	return &target->text;
}

static struct stopped_thread *find_thread(struct jitstack_target *target, int32_t tid)
{
	vector_each (thread, &target->inspection.snapshot.threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

const char *jitstack_target_ordinary_signals(const char *module)
{
	return runtime_table[runtime_of_module(module)]->ordinary_signals ?: "";
}

static struct registers given_registers(const struct jitstack_target *target, const uint64_t *values)
{
	struct registers registers = {0};
	for (unsigned number = 0; number < target->inspection.snapshot.architecture->register_count; number++)
		registers_set(&registers, number, values[number]);
	return registers;
}

const char *jitstack_target_check_architecture(const char *name)
{
	return architecture_by_debugger_name(name) ? NULL
	                                           : "only " UNWOUND_ARCHITECTURES
	                                             " programs have mixed stacks";
}

struct jitstack_target *jitstack_target_open(const char *core, int32_t pid, const char *symfs)
{
	struct jitstack_target *target = xcalloc(1, sizeof(*target));
	target->symfs = symfs ? xstrdup(symfs) : NULL;
	struct error *error = inspection_open(&target->inspection, core, pid, target->symfs);
	if (error) {
		AUTO_FREE char *text = error_into_text(error);
		target->error = escaped(text, TEXT_LINE);
	} else if (!core) {
		live_add_stopped_threads(&target->inspection.snapshot);
	}
	return target;
}

const char *jitstack_target_error(struct jitstack_target *target)
{
	return target->error;
}

int32_t jitstack_target_pid(struct jitstack_target *target)
{
	return target->inspection.snapshot.pid;
}

const char *jitstack_target_warnings(struct jitstack_target *target)
{
	const struct intern_table *texts = &target->inspection.warnings.texts;
	struct buffer *text = new_text(target);
	while (target->warnings_given < intern_count(texts)) {
		put_escaped(text, intern_text(texts, ++target->warnings_given), TEXT_LINE);
		buffer_put_u8(text, '\n');
	}
	return buffer_string(text);
}

void jitstack_target_close(struct jitstack_target *target)
{
	inspection_close(&target->inspection);
	buffer_free(&target->text);
	free(target->symfs);
	free(target->error);
	free(target);
}

const char *jitstack_target_register_names(struct jitstack_target *target)
{
	const struct architecture *architecture = target->inspection.snapshot.architecture;
	struct buffer *text = new_text(target);
	for (unsigned number = 0; number < architecture->register_count; number++) {
		buffer_put_text(text, architecture->registers[number].name);
		buffer_put_u8(text, '\n');
	}
	return buffer_string(text);
}

void jitstack_target_set_registers(struct jitstack_target *target, int32_t tid, const uint64_t *registers)
{
	struct stopped_thread *thread = find_thread(target, tid);
	if (thread)
		thread->registers = given_registers(target, registers);
}

void jitstack_target_restore_byte(struct jitstack_target *target, uint64_t address, uint8_t byte)
{
	snapshot_memory_correct(&target->inspection.memory, address, byte);
}

const char *jitstack_target_backtrace(struct jitstack_target *target, bool all, int32_t tid, uint64_t pc,
                                      uint64_t sp)
{
	struct inspection *inspection = &target->inspection;
	const struct stopped_thread *thread = find_thread(target, tid);
	CLEANUP(backtraces_free) struct backtraces found = {0};
	if (all) {
		found = backtraces_of_all(inspection);
	} else if (thread) {
		vector_push(&found, backtrace_of_thread(inspection, thread));
		backtrace_name(inspection, found.items, false);
	}
	put_backtraces_text(new_text(target), &found, &inspection->symbolizer.table,
	                    (struct frame_mark){tid, pc, sp});
	return buffer_string(&target->text);
}

const char *jitstack_target_side_backtrace(struct jitstack_target *target, int32_t tid, uint64_t context)
{
	struct inspection *inspection = &target->inspection;
	const struct stopped_thread *thread = find_thread(target, tid);
	uint64_t own = thread ? backtrace_thread_context(inspection, thread) : 0;
	CLEANUP(backtrace_free)
	struct backtrace found = backtrace_of_context(inspection, context ?: own);
	if (thread && found.context == own) {
		found.tid = tid;
		found.thread = thread->name;
		found.is_parked = false;
	}
	backtrace_name(inspection, &found, true);
	put_backtraces_text(new_text(target), &(struct backtraces){&found, found.frames.count > 0},
	                    &inspection->symbolizer.table, (struct frame_mark){0});
	return buffer_string(&target->text);
}

const char *jitstack_target_machine_frames(struct jitstack_target *target, int32_t tid,
                                           const uint64_t *registers)
{
	const struct stopped_thread unknown = {tid}, *thread = find_thread(target, tid) ?: &unknown;
	struct registers start = given_registers(target, registers);
	bool is_top = registers[REGISTER_PC] == registers_get(&thread->registers, REGISTER_PC) &&
	              registers[REGISTER_SP] == registers_get(&thread->registers, REGISTER_SP);
	if (is_top)
		jitstack_target_set_registers(target, tid, registers);
	CLEANUP(backtrace_free)
	struct backtrace found = backtrace_walk(&target->inspection, thread, &start, !is_top);
	put_machine_frames(new_text(target), &target->inspection, &found);
	return buffer_string(&target->text);
}

const char *jitstack_target_write_symbols(struct jitstack_target *target, const char *folder)
{
	write_symbol_files(&target->inspection, folder, new_text(target));
	return buffer_string(&target->text);
}
