#include "convert/debugger/machine_frames.h"

#include "common/base/text.h"
#include "convert/backtrace/print.h"
#include "convert/debugger/symbols.h"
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
	json_object_object_add(object, "is_c_function",
	                       json_object_new_boolean(frame->runtime == RUNTIME_RUBY && !frame->file));
	return object;
}

static struct json_object *machine_frame(struct process *process, const struct registers *registers,
                                         bool is_top)
{
	struct json_object *object = json_object_new_object(), *known = json_object_new_object();
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		if (registers_have(registers, i))
			json_object_object_add(known, register_names[i],
			                       json_object_new_uint64(registers->values[i]));
	json_object_object_add(object, "registers", known);
	uint64_t address = registers_get(registers, REGISTER_PC) - !is_top;
	json_object_object_add(object, "start", json_object_new_uint64(symbol_at(process, address).start));
	return object;
}

void put_machine_frames(struct buffer *out, struct inspection *inspection, struct backtrace *backtrace)
{
	const struct frame_table *table = &inspection->symbolizer.table;
	struct json_object *all = json_object_new_array();
	backtrace_name(inspection, backtrace, true);
	for (size_t depth = 0, next = 0; depth < backtrace->states.count; depth++) {
		struct json_object *machine = machine_frame(inspection->process,
		                                            &backtrace->states.items[depth], !depth),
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
