#include "convert/debugger/machine_frames.h"

#include "common/base/text.h"
#include "convert/backtrace/print.h"
#include "convert/debugger/symbols.h"
#include "convert/unwind/stepper.h"
#include "convert/write/escape.h"

static void add_text(struct json_object *object, const char *key, const char *text)
{
	AUTO_FREE char *plain = escaped(text, TEXT_LINE);
	json_object_object_add(object, key, json_object_new_string(plain));
}

static struct json_object *managed_frame(const struct frame_table *table, const struct frame *frame)
{
	struct json_object *object = json_object_new_object();
	AUTO_FREE char *remark = frame_remark(table, frame);
	add_text(object, "name", frame_name(table, frame));
	add_text(object, "file", frame_table_text(table, frame->file));
	add_text(object, "remark", remark);
	json_object_object_add(object, "line", json_object_new_int64(frame->line));
	json_object_object_add(object, "is_inlined", json_object_new_boolean(frame->kind == KIND_INLINED));
	json_object_object_add(
		object, "is_c_function",
		json_object_new_boolean(runtime_runs_on_side_stack(frame->runtime) && !frame->file));
	return object;
}

/* Just above the return address. That is not where the caller's frame starts if arguments lie between. */
static uint64_t frame_end(const struct memory *stack, const struct registers *own,
                          const struct registers *caller)
{
	uint64_t fp = registers_get(own, REGISTER_FP);
	struct registers by_fp;
	if (caller_of_standard_frame(stack, fp + 2 * WORD_SIZE, &by_fp) &&
	    registers_get(&by_fp, REGISTER_PC) == registers_get(caller, REGISTER_PC) &&
	    registers_get(&by_fp, REGISTER_FP) == registers_get(caller, REGISTER_FP))
		return fp + 2 * WORD_SIZE;
	return MAX(registers_get(caller, REGISTER_SP), registers_get(own, REGISTER_SP) + WORD_SIZE);
}

static struct json_object *machine_frame(struct inspection *inspection, const struct register_states *states,
                                         size_t depth)
{
	const struct registers *registers = &states->items[depth],
			       *caller = depth + 1 < states->count ? registers + 1 : registers;
	struct json_object *object = json_object_new_object(), *known = json_object_new_object();
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (registers_have(registers, i))
			json_object_object_add(known, inspection->snapshot.architecture->registers[i].name,
			                       json_object_new_uint64(registers->values[i]));
	json_object_object_add(object, "registers", known);
	uint64_t address = registers_get(registers, REGISTER_PC) - !!depth;
	json_object_object_add(object, "start",
	                       json_object_new_uint64(symbol_at(inspection->process, address).start));
	json_object_object_add(
		object, "end",
		json_object_new_uint64(frame_end(&inspection->memory.memory, registers, caller)));
	return object;
}

void put_machine_frames(struct buffer *out, struct inspection *inspection, struct backtrace *backtrace)
{
	const struct frame_table *table = &inspection->symbolizer.table;
	struct json_object *all = json_object_new_array();
	backtrace_name(inspection, backtrace, true);
	for (size_t depth = 0, next = 0; depth < backtrace->states.count; depth++) {
		struct json_object *machine = machine_frame(inspection, &backtrace->states, depth),
				   *frames = json_object_new_array();
		for (; next < backtrace->frames.count && backtrace->frames.items[next].depth <= depth; next++)
			json_object_array_add(
				frames,
				managed_frame(table,
			                      frame_table_get(table, backtrace->frames.items[next].id)));
		json_object_object_add(machine, "frames", frames);
		json_object_array_add(all, machine);
	}
	buffer_put_text(out, json_object_to_json_string_ext(all, JSON_STYLE));
	json_object_put(all);
}
