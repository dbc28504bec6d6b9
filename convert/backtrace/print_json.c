/* The fields are those of a profile's JSON Lines, and a contract: see docs/debugging.md. */
#include "convert/backtrace/print.h"
#include "convert/resolve/sample.h"
#include "convert/write/escape.h"
#include "convert/write/json_frames.h"

static void put_address_field(struct buffer *out, const char *key, uint64_t address)
{
	buffer_put_text(out, key);
	buffer_put_text(out, "\"0x");
	put_hex(out, address);
	buffer_put_u8(out, '"');
}

static void put_signal(struct buffer *out, const char *key, const struct signal_report *signal)
{
	if (!signal->number)
		return;
	AUTO_FREE char *name = signal_name(signal->number);
	buffer_put_text(out, key);
	put_json_string(out, name);
}

static void put_text_field(struct buffer *out, const char *key, const char *text)
{
	if (!text)
		return;
	buffer_put_text(out, key);
	put_json_string(out, text);
}

static void put_holder(struct buffer *out, const struct thread_note *holder)
{
	put_number_field(out, ", \"holder_tid\": ", holder->tid, holder->tid);
	put_number_field(out, ", \"holder_virtual_thread\": ", (int64_t)holder->virtual_id,
	                 holder->virtual_id);
	put_text_field(out, ", \"holder\": ", holder->virtual_name ?: holder->name);
}

static void put_lock(struct buffer *out, const struct thread_note *note)
{
	static const char *const kinds[LOCK_WAIT_KIND_COUNT] = {[LOCK_WAIT_MONITOR] = "monitor",
	                                                        [LOCK_WAIT_NOTIFICATION] = "notification",
	                                                        [LOCK_WAIT_PARKED] = "parked"};
	if (!note || !note->wait.object)
		return;
	put_text_field(out, ", \"waits_for\": {\"kind\": ", kinds[note->wait.kind]);
	put_address_field(out, ", \"object\": ", note->wait.object);
	put_text_field(out, ", \"type\": ", note->wait.type);
	if (note->wait.holder)
		put_holder(out, note->wait.holder);
	buffer_put_u8(out, '}');
	put_number_field(out, ", \"deadlock\": ", note->deadlock, note->deadlock);
}

static void put_backtrace_frame_json(struct buffer *out, const struct backtrace_frame *frame,
                                     const struct frame_table *table)
{
	put_json_frame_start(out, table, frame->id);
	put_hex(out, frame->address);
	buffer_put_text(out, "\"}");
}

void put_backtrace_json(struct buffer *out, int32_t pid, const struct backtrace *backtrace,
                        const struct frame_table *table)
{
	const struct signal_report *fault =
		backtrace->handled_fault.number ? &backtrace->handled_fault : &backtrace->signal;
	put_number_field(out, "{\"pid\": ", pid, true);
	put_number_field(out, ", \"tid\": ", backtrace->tid, true);
	buffer_put_text(out, ", \"thread\": ");
	put_json_string(out, backtrace->thread);
	if (backtrace->is_parked)
		put_address_field(out, ", \"fiber\": ", backtrace->context);
	put_signal(out, ", \"signal\": ", &backtrace->signal);
	put_signal(out, ", \"handled_signal\": ", &backtrace->handled_fault);
	if (fault->has_address)
		put_address_field(out, ", \"fault_address\": ", fault->address);
	if (backtrace->note)
		put_number_field(out, ", \"virtual_thread\": ", (int64_t)backtrace->note->virtual_id,
		                 backtrace->note->virtual_id);
	put_lock(out, backtrace->note);
	buffer_put_text(out, ", \"end\": ");
	put_json_string(out, walk_end_names[backtrace->physical.end]);
	buffer_put_text(out, ", \"frames\": [");
	vector_each (frame, &backtrace->frames) {
		buffer_put_text(out, frame == backtrace->frames.items ? "" : ", ");
		put_backtrace_frame_json(out, frame, table);
	}
	buffer_put_text(out, "]}\n");
}
