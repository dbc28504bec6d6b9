/* A process for the tests of unwinding. It maps one x86-64 library, whose functions each stand for a kind of
 * frame, and some anonymous memory. Its fixture works in a scratch folder, and leaves the process in
 * `made_up`. */
#pragma once

#include "tests/unit/unit.h"

#include "convert/space/space.h"

enum made_up_function {
	THREAD_START,  /* its return address is undefined */
	LEAF,          /* it has only a return address on the stack */
	PADDED,        /* it has one word below its return address */
	FRAMED,        /* it keeps a frame pointer */
	SIGNAL_RETURN, /* its frame is the interrupted code's stack pointer, and then its pc */
	LINKED,        /* its return address is in rax, and it takes no stack */
	EVAL_MAIN,     /* CRuby's rb_iseq_eval_main, which calls the next */
	VM_EXEC,
	C_FUNCTION,
	/* These have no call frame information. */
	BARE,   /* it pops a word and returns */
	OPAQUE, /* its code leads nowhere */
	FUNCTION_COUNT,
};

enum { LIBRARY_AT = 0x400000, GENERATED_AT = 0x600000, UNMAPPED_AT = 0x700000 };

struct made_up_process {
	struct search_options search;
	struct provenance provenance;
	struct warnings warnings;
	struct origin origin;
	struct space space;
	struct process *process;
};

extern struct made_up_process made_up;

uint64_t start_of(enum made_up_function function);
/* The address just after the function's call. It also serves as a pc in the function. */
uint64_t address_in(enum made_up_function function);

int make_up_process(void **state);
int free_made_up_process(void **state);

#define IN_MADE_UP_PROCESS(name) cmocka_unit_test_setup_teardown(name, make_up_process, free_made_up_process)
