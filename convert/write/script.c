/* The layout of `perf script`, which existing stack collapsers read. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "convert/write/escape.h"
#include "convert/write/format.h"
#include "convert/write/numbers.h"
#include "convert/write/rendered.h"

enum { ADDRESS_WIDTH = 16 };

struct script_writer {
	struct rendered frames, strings;
};

/* Where perf has the library, generated code has its runtime. */
static void render_frame(struct buffer *out, const struct writing *writing, uint32_t id)
{
	const struct frame_table *table = writing->table;
	const struct frame *frame = frame_table_get(table, id);
	buffer_put_u8(out, ' ');
	put_escaped(out, frame_name(table, frame), TEXT_LINE);
	buffer_put_text(out, " (");
	if (frame->kind == KIND_INLINED) {
		buffer_put_text(out, "inlined");
	} else if (frame->module) {
		put_escaped(out, frame_table_text(table, frame->module), TEXT_LINE);
	} else {
		buffer_put_u8(out, '[');
		buffer_put_text(out, frame->is_jit ? runtime_name(frame->runtime) : "unknown");
		buffer_put_u8(out, ']');
	}
	buffer_put_text(out, ")\n");
}

static void render_string(struct buffer *out, const struct writing *writing, uint32_t id)
{
	put_escaped(out, id ? frame_table_text(writing->table, id) : "[unknown]", TEXT_LINE);
}

static void put_heading(struct writing *writing, const struct sample *sample)
{
	struct script_writer *script = writing->state;
	char cpu[16] = "", numbers[128];
	if (sample->cpu >= 0)
		snprintf(cpu, sizeof(cpu), " [%03d]", sample->cpu);
	snprintf(numbers, sizeof(numbers), " %5d/%-5d%s %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ",
	         sample->pid, sample->tid, cpu, sample->time / SECOND, sample->time % SECOND / MICROSECOND,
	         sample->weight);
	put_rendered(writing, &script->strings, sample->thread, render_string);
	buffer_put_text(&writing->text, numbers);
	put_rendered(writing, &script->strings, sample->event, render_string);
	buffer_put_text(&writing->text, ": \n");
}

static void add(struct writing *writing, const struct sample *sample)
{
	static const char padding[] = "\t                ";
	struct script_writer *script = writing->state;
	put_heading(writing, sample);
	vector_each (frame, &sample->frames) {
		size_t digits = ADDRESS_WIDTH - __builtin_clzll(frame->address | 1) / 4;
		buffer_put(&writing->text, padding, 1 + ADDRESS_WIDTH - digits);
		put_hex(&writing->text, frame->address);
		put_rendered(writing, &script->frames, frame->id, render_frame);
	}
	buffer_put_u8(&writing->text, '\n');
	output_drain(writing->output, &writing->text);
}

static void finish(struct writing *writing)
{
	struct script_writer *script = writing->state;
	rendered_free(&script->frames);
	rendered_free(&script->strings);
}

const struct format script_format = {
	.name = "script",
	.extensions = {"script", "perf"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.prints_each_sample = true,
	.state_size = sizeof(struct script_writer),
	.add = add,
	.finish = finish,
};
