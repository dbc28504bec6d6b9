/* Python's own stack: the chain of frames that a thread is running, with its generators and coroutines.
 *
 * Each time that C code enters the interpreter, the native frame of _PyEval_EvalFrameDefault holds a record
 * of it. That record's address says where the frames that it runs belong on the machine's stack. */
#pragma once

#include "common/vm/cpython/cpython_layout.h"

struct cpython_frame {
	uint64_t address, code;
	uint64_t instruction;   /* an address, or on 3.10 an offset in the bytecode */
	uint64_t entry_address; /* if it is the outermost frame of an entry from C; else 0 */
	uint32_t bytecode_copy; /* without the GIL, which thread's copy of the bytecode it runs */
};

/* Replaces the contents of `frames` with an array of at most `most` frames, innermost first. The thread may
 * have been stopped at any instruction. Returns false if there are outer frames that it has not read. */
bool cpython_read_frames(const struct cpython *vm, uint64_t thread, struct buffer *frames, size_t most);
bool cpython_has_frames(const struct cpython *vm, uint64_t thread);
/* The innermost record of an entry from C, for a thread that has frames. */
uint64_t cpython_innermost_entry(const struct cpython *vm, uint64_t thread);
/* The function's first argument, unless that is kept in a cell. */
uint64_t cpython_first_local(const struct cpython *vm, const struct cpython_frame *frame);
