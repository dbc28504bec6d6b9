/* Merges Ruby's own stack into the native one. Ruby's frames are not on the machine's stack, but each run of
 * them belongs to one native call of rb_vm_exec, and goes right after it. */
#pragma once

#include "convert/runtime/ruby/vm_entry.h"
#include "convert/unwind/walk.h"

struct ruby_frame {
	const struct method *method; /* NULL if it is not known */
	uint32_t line;               /* 0 if its pc says nothing */
	uint8_t flags;               /* enum journal_frame_flag */
};

struct ruby_stack {
	VECTOR(struct ruby_frame) frames; /* innermost first */
	bool is_cut, is_approximate;
};

/* What interleaving keeps from one stack to the next. A zeroed one is ready. */
struct interleaver {
	VECTOR(struct file_span) entries; /* by module id */
	struct int_map entries_sought;
	struct physical_stack merged;
};

/* `eval_main` is the place of rb_iseq_eval_main. */
void interleave(struct interleaver *interleaver, struct place eval_main, const struct ruby_stack *ruby,
                struct physical_stack *stack);
void interleaver_free(struct interleaver *interleaver);
