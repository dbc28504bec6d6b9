#include <inttypes.h>

#include "convert/backtrace/print.h"
#include "convert/write/escape.h"

enum { LEAST_REPEATS_FOLDED = 4 };

static const char *const end_notes[END_COUNT] = {
	[END_TRUNCATED] = "the stack goes on, past the deepest that is read",
	[END_NO_UNWIND_INFO] = "nothing tells where the caller of the last frame is",
	[END_UNREADABLE] = "the rest of the stack cannot be read",
};

/* Names come from the inspected program. */
PRINTF_LIKE(2) static void put_plain(struct buffer *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	put_escaped(out, text, TEXT_LINE);
}

static void put_signal(struct buffer *out, const char *lead, const struct signal_report *signal)
{
	if (!signal->number)
		return;
	AUTO_FREE char *name = signal_name(signal->number);
	put_plain(out, "%s%s", lead, name);
	if (signal->has_address)
		put_plain(out, " at address 0x%" PRIx64, signal->address);
}

static void put_name(struct buffer *out, const char *name)
{
	if (name)
		put_plain(out, " \"%s\"", name);
}

static void put_virtual_thread(struct buffer *out, const char *lead, const struct thread_note *note)
{
	put_plain(out, "%s #%" PRIu64, lead, note->virtual_id);
	put_name(out, note->virtual_name);
}

/* Whoever holds or waits for locks: a virtual thread rather than its carrier. */
static void put_party(struct buffer *out, const struct thread_note *note)
{
	if (note->virtual_id) {
		put_virtual_thread(out, "virtual thread", note);
		return;
	}
	put_plain(out, note->tid ? "thread %d" : "thread", note->tid);
	put_name(out, note->name);
}

static void put_wait(struct buffer *out, const struct lock_wait *wait)
{
	static const char *const phrases[LOCK_WAIT_KIND_COUNT] = {
		[LOCK_WAIT_MONITOR] = "waits to lock",
		[LOCK_WAIT_NOTIFICATION] = "waits to be notified on",
		[LOCK_WAIT_PARKED] = "is parked for",
	};
	if (!wait->object)
		return;
	put_plain(out, " %s 0x%" PRIx64, phrases[wait->kind], wait->object);
	if (wait->type)
		put_plain(out, " (a %s)", wait->type);
	if (!wait->holder)
		return;
	put_plain(out, ", held by ");
	put_party(out, wait->holder);
}

static void put_heading(struct buffer *out, const struct backtrace *backtrace)
{
	if (backtrace->is_parked)
		put_plain(out, "Fiber 0x%" PRIx64 "%s", backtrace->context,
		          backtrace->tid < 0 ? "" : ", parked in thread ");
	if (backtrace->tid >= 0)
		put_plain(out, "%s%d \"%s\"", backtrace->is_parked ? "" : "Thread ", backtrace->tid,
		          backtrace->thread);
	if (backtrace->note && backtrace->note->virtual_id)
		put_virtual_thread(out, backtrace->tid < 0 ? "Virtual thread" : " with virtual thread",
		                   backtrace->note);
	put_signal(out, " crashed with ", &backtrace->signal);
	put_signal(out, ", while handling ", &backtrace->handled_fault);
	if (backtrace->note && !backtrace->signal.number)
		put_wait(out, &backtrace->note->wait);
	buffer_put_u8(out, '\n');
}

char *frame_remark(const struct frame_table *table, const struct frame *frame)
{
	const char *remarks[] = {frame_table_text(table, frame->type ?: frame->tier),
	                         frame->approximate ? "approximate" : ""};
	if (!*remarks[0] && !*remarks[1])
		return xstrdup("");
	return xformat(" [%s%s%s]", remarks[0], *remarks[0] && *remarks[1] ? ", " : "", remarks[1]);
}

static void put_frame(struct buffer *out, const struct frame_table *table,
                      const struct backtrace_frame *entry)
{
	const struct frame *frame = frame_table_get(table, entry->id);
	bool is_plain = frame->runtime == RUNTIME_NATIVE && frame->kind != KIND_INLINED;
	AUTO_FREE char *kind =
		xformat("%s %s", runtime_name(frame->runtime), is_plain ? "" : frame_kind_names[frame->kind]);
	put_plain(out, "%-16s %s%s", kind, frame_name(table, frame),
	          frame_table_text(table, frame->signature));
	if (!frame->name)
		put_plain(out, " 0x%" PRIx64, entry->address);
	if (frame->file)
		put_plain(out, " at %s", frame_table_text(table, frame->file));
	if (frame->file && frame->line)
		put_plain(out, ":%u", frame->line);
	if (frame->module)
		put_plain(out, " in %s", frame_table_text(table, frame->module));
	AUTO_FREE char *remark = frame_remark(table, frame);
	put_plain(out, "%s", remark);
	buffer_put_u8(out, '\n');
}

/* A recursion has one pc many times, and a debugger's idea of a generated frame's stack pointer is rough. */
static size_t marked_depth(const struct backtrace *backtrace, struct frame_mark mark)
{
	size_t depth = SIZE_MAX;
	uint64_t least = UINT64_MAX;
	for (size_t i = 0; mark.tid == backtrace->tid && i < backtrace->states.count; i++) {
		uint64_t sp = registers_get(&backtrace->states.items[i], REGISTER_SP),
			 distance = MAX(sp, mark.sp) - MIN(sp, mark.sp);
		if (registers_get(&backtrace->states.items[i], REGISTER_PC) == mark.pc && distance < least) {
			least = distance;
			depth = i;
		}
	}
	return depth;
}

static size_t count_repeats(const struct backtrace *backtrace, size_t first, size_t marked)
{
	const struct backtrace_frame *frames = backtrace->frames.items;
	size_t next = first + 1;
	while (next < backtrace->frames.count && frames[next].id == frames[first].id &&
	       frames[next].address == frames[first].address && frames[next].depth != marked)
		next++;
	return next - first - 1;
}

static void put_frames(struct buffer *out, const struct backtrace *backtrace, const struct frame_table *table,
                       struct frame_mark mark)
{
	size_t marked = marked_depth(backtrace, mark);
	for (size_t i = 0; i < backtrace->frames.count; i++) {
		const struct backtrace_frame *frame = &backtrace->frames.items[i];
		if (frame->was_interrupted)
			buffer_put_text(out, "        -- a signal came here --\n");
		put_plain(out, "%c #%-4zu ", frame->depth == marked ? '*' : ' ', i);
		put_frame(out, table, frame);
		size_t repeats = count_repeats(backtrace, i, marked);
		if (repeats < LEAST_REPEATS_FOLDED)
			continue;
		put_plain(out, "        -- and %zu times more --", repeats);
		buffer_put_u8(out, '\n');
		i += repeats;
	}
	if (end_notes[backtrace->physical.end]) {
		put_plain(out, "        -- %s --", end_notes[backtrace->physical.end]);
		buffer_put_u8(out, '\n');
	}
}

/* Those that would print the same frames get the same number. */
static uint32_t group_of(struct intern_table *groups, const struct backtrace *backtrace,
                         const struct frame_table *table, bool stands_alone)
{
	CLEANUP(buffer_free) struct buffer key = {0};
	buffer_put_u32(&key, stands_alone ? backtrace->tid : 0);
	buffer_put_u8(&key, backtrace->physical.end);
	vector_each (frame, &backtrace->frames) {
		buffer_put_u32(&key, frame->id);
		buffer_put_u64(&key, frame_table_get(table, frame->id)->name ? 0 : frame->address);
	}
	return intern(groups, key.data, key.size);
}

/* Each cycle in its order, so that a line's holder is on the next one. */
static void put_deadlocks(struct buffer *out, const struct backtraces *backtraces)
{
	CLEANUP(int_map_free) struct int_map shown = {0};
	vector_each (backtrace, backtraces) {
		const struct thread_note *first = backtrace->note, *member = first;
		if (!first || !first->deadlock || int_map_get(&shown, first->deadlock))
			continue;
		int_map_set(&shown, first->deadlock, true);
		buffer_put_text(out, "\nDeadlock:\n");
		do {
			buffer_put_text(out, "  ");
			put_party(out, member);
			put_wait(out, &member->wait);
			buffer_put_u8(out, '\n');
		} while ((member = member->wait.holder) != first);
	}
}

void put_backtraces_text(struct buffer *out, const struct backtraces *backtraces,
                         const struct frame_table *table, struct frame_mark mark)
{
	CLEANUP(intern_free) struct intern_table keys = {0};
	VECTOR(struct group {
		const struct backtrace *first;
		struct buffer headings;
	})
	groups = {0};
	vector_each (backtrace, backtraces) {
		bool stands_alone =
			backtrace->signal.number || (backtrace->tid == mark.tid && !backtrace->is_parked);
		uint32_t number = group_of(&keys, backtrace, table, stands_alone) - 1;
		struct group *group = vector_slot(&groups, number);
		group->first = group->first ?: backtrace;
		put_heading(&group->headings, backtrace);
	}
	vector_each (group, &groups) {
		buffer_put_text(out, group == groups.items ? "" : "\n");
		buffer_put(out, group->headings.data, group->headings.size);
		put_frames(out, group->first, table, mark);
		buffer_free(&group->headings);
	}
	vector_free(&groups);
	put_deadlocks(out, backtraces);
}
