/* Reads what an agent would journal for a thread's stack, from a process that runs on. It works in two steps,
 * so that the thread stands still only for the first. A reader must not be moved. */
#pragma once

#include "common/control/blocked_threads.h"
#include "common/jit/shared_frames.h"
#include "common/jit/stack_bases.h"
#include "convert/record/outside/busy_threads.h"
#include "convert/record/outside/code_records.h"

struct stack_reader {
	struct inspection inspection;
	uint64_t opened_at, next_mapping_update, next_naming;
	struct outside_files files;
	struct code_records code;
	struct shared_frames shared_frames;
	struct stack_bases bases;
	struct side_stack side;
	VECTOR(struct walked_frame) frames;

	/* Of the thread that is held. */
	uint64_t time, previous_time, context;
	VECTOR(uint8_t) pages; /* of its machine stack */
	const uint8_t *stack;  /* in those, from the stack pointer on */
	size_t stack_size;
};

/* Fails if the process is no runtime that can be read. The reader must be zeroed. */
struct error *stack_reader_open(struct stack_reader *reader, int32_t pid);
void stack_reader_start_files(struct stack_reader *reader, int dump_fd, int journal_fd);
/* Call between stacks. It keeps up with the process's mappings and its threads' names. False once the process
 * has ended or runs another program, or if the files cannot be written. */
bool stack_reader_update(struct stack_reader *reader, struct busy_threads *threads);

/* Copies up to `stack_size` bytes of a thread's machine stack, and all else that will change once it runs. */
void stack_reader_hold(struct stack_reader *reader, const struct stopped_thread *thread, size_t stack_size);
/* Journals the stack that is held. */
void stack_reader_journal(struct stack_reader *reader, const struct outside_thread *thread);

/* For a thread that is blocked. Its registers are not known. */
struct stopped_thread stack_reader_find_thread(const struct stack_reader *reader,
                                               struct outside_thread *thread);
/* In place of stack_reader_hold, if only its state is wanted. */
void stack_reader_peek(struct stack_reader *reader, const struct stopped_thread *thread);
/* What the runtime says of the blocked thread that was last held or peeked at. */
enum blocked_state stack_reader_state(const struct stack_reader *reader);
