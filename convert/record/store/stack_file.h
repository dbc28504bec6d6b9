/* Writes the recording's stacks (stack_format.h). A frame is described once, and a stack gives only the
 * frames in which it differs from its thread's previous one. */
#pragma once

#include "convert/io/zstd_writer.h"
#include "convert/record/store/kept_code.h"
#include "convert/unwind/stack_format.h"
#include "convert/unwind/walk.h"

struct stack_file {
	struct zstd_writer writer;
	struct kept_code *kept; /* is told what the frames refer to */
	struct intern_table frames;
	struct int_map owners;  /* from the address of a code, a method or a label to its number */
	struct int_map threads; /* to each one's latest stack */
	struct buffer key, stack, unwritten;
};

/* Takes over the result of opening the file. */
void stack_file_start(struct stack_file *file, int fd, uint64_t id, struct kept_code *kept);
/* Adds the user frames of the next sample, which was taken at the process's present time. `flags` are of enum
 * stored_stack_flag. */
void stack_file_add(struct stack_file *file, struct process *process, int32_t tid,
                    const struct physical_stack *stack, uint8_t flags);
/* Call for each exit record that goes into perf.data, since readers forget the thread there. */
void stack_file_note_exit(struct stack_file *file, int32_t tid);
void stack_file_flush(struct stack_file *file, bool is_last);
void stack_file_close(struct stack_file *file);
