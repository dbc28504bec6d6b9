/* Ruby's own stack: the control frames of an execution context, which is a thread's or a fiber's. */
#pragma once

#include "common/vm/cruby/cruby_objects.h"

/* The first eight are Ruby's own numbers for kinds of bytecode. */
enum cruby_frame_type {
	CRUBY_TOP,
	CRUBY_METHOD,
	CRUBY_BLOCK,
	CRUBY_CLASS_BODY,
	CRUBY_RESCUE,
	CRUBY_ENSURE,
	CRUBY_EVAL,
	CRUBY_MAIN,
	CRUBY_C_FUNCTION,
	CRUBY_FRAME_TYPE_COUNT,
};

struct cruby_frame {
	enum cruby_frame_type type;
	uint64_t body, pc; /* of its bytecode; 0 for a C function */
	uint64_t code_start, code_end;
	uint64_t environment;
	uint64_t method_entry; /* of the method that it is in, or 0 */
	bool begins_segment;   /* C code has entered the interpreter for it, through rb_vm_exec */
	bool is_compiled;      /* it was entered in generated code */
};

/* A walk from the innermost frame outward. */
struct cruby_frames {
	const struct cruby *vm;
	uint64_t next, end;
	uint64_t values; /* where the frames' environments and operands start */
};

/* How much of a context tells its shape, and how much of it we read at all. */
enum { CRUBY_CONTEXT_HEAD_WORDS = 3, CRUBY_CONTEXT_WORDS = 7 };

/* A quick test of the first words, for a search. */
bool cruby_may_be_context(const struct cruby *vm, const uint64_t *head);
uint64_t cruby_outermost_frame(const struct cruby *vm, const uint64_t *head);
/* Whether an address has the shape of an execution context that is in use. */
bool cruby_is_context(const struct cruby *vm, uint64_t context);
/* The same for a Ruby thread and all of its fibers. */
uint64_t cruby_context_thread(const struct cruby *vm, uint64_t context);
/* Whether it is doing the VM's deferred work, such as finalizers, which no line of its stack has asked for.
 */
bool cruby_runs_postponed_job(const struct cruby *vm, uint64_t context);
/* How far below a thread's pointer its thread-local storage has its context; 0 if it has none. */
uint64_t cruby_find_context_slot(const struct cruby *vm, uint64_t thread_pointer, bool tls_lies_above);
/* Checks our idea of frames and bytecode against the main thread's outermost frame. */
bool cruby_confirm_frames(const struct cruby *vm, uint64_t main_context);

/* The walk is empty if that is no context. */
struct cruby_frames cruby_frames_of(const struct cruby *vm, uint64_t context);
/* For a walk that has not begun. */
uint64_t cruby_values_end(const struct cruby_frames *frames);
/* A hash of all that the walk's next control frame and its environment say of its function and line. It reads
 * nothing that those point at. */
uint64_t cruby_next_frame_key(const struct cruby_frames *frames);
/* Leaves out the frames that are only the VM's bookkeeping. */
bool cruby_frames_next(struct cruby_frames *frames, struct cruby_frame *frame);

/* The value of the last of its local variables, which it must have. */
uint64_t cruby_last_local(const struct cruby *vm, const struct cruby_frame *frame);
/* Of enum journal_frame_flag. */
uint8_t cruby_frame_flags(const struct cruby_frame *frame);
/* A hash of the addresses that a frame's name, path and first line are read from, which is much quicker to
 * get than those. */
uint64_t cruby_function_key(const struct cruby *vm, const struct cruby_frame *frame);
/* As in "block in Cart#total". */
void cruby_put_frame_name(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *out);
void cruby_put_frame_path(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *out);
uint32_t cruby_first_line(const struct cruby *vm, const struct cruby_frame *frame);
/* The line of the instruction that an address in the frame's bytecode lies in; 0 if it does not lie there. */
uint32_t cruby_line_at(const struct cruby *vm, const struct cruby_frame *frame, uint64_t address);
/* The line that it runs, going by its pc. Generated code saves that only before calls. */
uint32_t cruby_current_line(const struct cruby *vm, const struct cruby_frame *frame);
