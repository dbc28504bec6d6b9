/* A runtime may put a thread's side stack, of a megabyte, on its machine stack, so that no copy reaches the
 * frames that started the thread. Those never change, and threads that reuse a stack have the same ones, so
 * they are journalled once. Unwinding needs only the addresses among their words. The others may be the
 * program's data, and are zeroed. Async-signal-safe and thread-safe. */
#pragma once

#include "common/base/buffer.h"
#include "common/vm/memory.h"

enum { STACK_BASE_SLOTS = 1024 };

/* The bases that one journal has. It is ready when zeroed. */
struct stack_bases {
	_Atomic uint64_t journalled[STACK_BASE_SLOTS];
};

struct thread_stacks {
	uint64_t sp, side_stack_end, thread_pointer;
};

/* Appends a record if the side stack lies on the machine stack, and its base is new. It tries to read from
 * any address, so `memory` must be one that cannot fault. */
void stack_bases_put(struct stack_bases *bases, const struct memory *memory, struct thread_stacks thread,
                     struct buffer *records);
/* For fresh files. */
void stack_bases_forget(struct stack_bases *bases);
