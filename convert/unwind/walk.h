/* The one unwinder. It steps one physical frame at a time over a register set and a read-memory callback, and
 * picks each step's method by what owns the pc. It knows nothing of where the registers and the stack came
 * from. */
#pragma once

#include "convert/unwind/cfi.h"

enum walk_end {
	END_ROOT,
	END_TRUNCATED,      /* the stack goes on past the part that we have */
	END_NO_UNWIND_INFO, /* nothing tells where the last frame's caller is */
	END_UNREADABLE,     /* something does, but the memory or register that it names is not to be had */
	END_CALLCHAIN,      /* the kernel walked the stack */
	END_COUNT,
};

extern const char *const walk_end_names[END_COUNT];

/* A label for frames that exist but cannot be shown. */
struct gap {
	const char *label;
	enum runtime_id runtime;
};

/* One activation on the machine's stack, before its inlined functions are told apart. */
struct physical_frame {
	uint64_t pc;
	struct place place; /* of the instruction being run, which for a caller ends at the pc */
	bool is_caller;     /* the pc is a return address */
	bool in_kernel;
	bool is_replaced; /* by side frames. Only the recorder keeps such a frame */
	/* A frame of a side stack has no place, and its position is its line. */
	uint8_t side_runtime; /* the runtime_id of its side stack; RUNTIME_NATIVE for a machine frame */
	uint8_t side_flags;   /* enum journal_frame_flag */
	uint32_t depth;       /* in a walk; a side frame has that of the machine frame where it joins */
	uint32_t identity;    /* if not 0, the same for frames that are the same; they are numbered densely */
	const struct gap *gap;       /* if set, this frame only marks a gap */
	const struct method *method; /* what an interpreter is running here, if known */
	int64_t position;            /* in the method's bytecode; negative at its entry */
	uint64_t sp;                 /* its stack pointer, if it comes from a walk; else 0 */
};

static inline bool is_side_frame(const struct physical_frame *frame)
{
	return frame->side_runtime != RUNTIME_NATIVE;
}

struct physical_stack {
	VECTOR(struct physical_frame) frames; /* leaf first */
	enum walk_end end;
	uint64_t last_sp; /* how far the walk came */
};

/* Where the thread was interrupted, or entered the kernel. 0 if that is not known. */
static inline uint64_t physical_stack_user_pc(const struct physical_stack *stack)
{
	vector_each (frame, &stack->frames)
		if (!frame->in_kernel && !is_side_frame(frame))
			return frame->pc;
	return 0;
}

void physical_stack_copy(struct physical_stack *to, const struct physical_stack *from);

struct register_states {
	struct registers *items;
	size_t count, capacity;
};

struct trail;

struct walk_target {
	struct process *process;
	const struct memory *stack;
	uint64_t copy_end;              /* 0 if the memory is not a copy of part of a stack */
	bool copy_is_full;              /* it ends for lack of room, so the stack most likely goes on */
	bool starts_at_caller;          /* the first pc is a return address */
	struct register_states *states; /* gets each frame's registers; may be NULL */
	const struct architecture *architecture; /* one that can be unwound */
	struct trail *trail; /* of the thread's previous walk; may be NULL, and must be with `states` */
};

/* What one walk has worked out and a later one can use. A zeroed cache is empty. */
struct walk_cache {
	struct cfi_cache cfi;
	struct int_map standing_frames; /* code id and offset: running ahead found the frame complete there */
	struct int_map frame_sizes;     /* by the address of some rules; for lost_frame_pointer.c */
};

void walk_cache_free(struct walk_cache *cache);

/* Appends the frames, and sets how the walk ended. */
void walk_stack(struct walk_cache *cache, const struct walk_target *target, const struct registers *registers,
                struct physical_stack *stack);
