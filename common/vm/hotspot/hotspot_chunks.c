/* Steps the frames in a stack chunk. They are laid out as on the machine's stack, but an interpreted frame's
 * pointers into the stack have become distances in words. */
#include "common/vm/hotspot/hotspot_virtual.h"

enum { WORD = 8 };
/* Below a frame's stack pointer, on each architecture. */
enum { RETURN_ADDRESS_SLOT = WORD, FRAME_POINTER_SLOT = 2 * WORD };

struct chunk_walk {
	const struct hotspot *vm, *code;
	uint64_t sp;     /* right above the frame's pc */
	uint64_t own_sp; /* the same, before an interpreted callee extended the frame */
	struct hotspot_chunk chunk;
};

static bool is_in_interpreter(const struct hotspot *vm, uint64_t pc)
{
	uint64_t queue = hotspot_get(vm, 0, HOTSPOT_INTERPRETER_CODE);
	return pc - hotspot_get(vm, queue, HOTSPOT_QUEUE_BUFFER) < hotspot_get(vm, queue, HOTSPOT_QUEUE_END);
}

static uint64_t read_slot(const struct chunk_walk *walk, uint64_t slot)
{
	return slot >= walk->chunk.start && slot <= walk->chunk.end - WORD
	               ? memory_word(walk->vm->memory, slot)
	               : 0;
}

static uint64_t follow(const struct chunk_walk *walk, uint64_t base, uint64_t slot)
{
	return base + read_slot(walk, slot) * WORD;
}

static void step_interpreted(struct chunk_walk *walk, struct heap_frame *frame)
{
	struct hotspot_frame_slots slots = walk->chunk.slots;
	uint64_t locals_slot = slots.bytecode - WORD;
	uint64_t fp = follow(walk, walk->sp - FRAME_POINTER_SLOT, walk->sp - FRAME_POINTER_SLOT);
	frame->handle = read_slot(walk, fp - slots.method);
	frame->bytecode = read_slot(walk, fp - slots.bytecode);
	bool is_last = follow(walk, fp, fp - locals_slot) + WORD >= walk->chunk.bottom;
	walk->sp = is_last ? walk->chunk.bottom : fp + FRAME_POINTER_SLOT;
	walk->own_sp = follow(walk, fp, fp - slots.sender_sp);
}

static bool step_compiled(struct chunk_walk *walk, struct heap_frame *frame)
{
	struct hotspot_blob blob;
	if (!hotspot_find_blob(walk->code, frame->pc, &blob) || blob.frame_size <= 0)
		return false;
	/* A deoptimized frame returns to a handler among its method's stubs, and has the real pc in a slot.
	 */
	uint64_t stubs = blob.address + hotspot_get(walk->code, blob.address, HOTSPOT_NMETHOD_STUB_OFFSET);
	if (frame->pc >= stubs && stubs > blob.code_begin) {
		uint64_t original = read_slot(walk, walk->own_sp + hotspot_get(walk->code, blob.address,
		                                                               HOTSPOT_NMETHOD_ORIGINAL_PC));
		frame->pc = original > blob.code_begin && original < stubs ? original : frame->pc;
	}
	walk->sp = walk->own_sp += blob.frame_size;
	return true;
}

bool hotspot_each_chunk_frame(const struct hotspot *vm, const struct hotspot *code,
                              struct hotspot_chunk chunk, heap_frame_visitor *visit, void *context)
{
	for (struct chunk_walk walk = {vm, code, chunk.top, chunk.top, chunk}; walk.sp < chunk.bottom;) {
		uint64_t sp = walk.sp;
		struct heap_frame frame = {read_slot(&walk, sp - RETURN_ADDRESS_SLOT)};
		if (is_in_interpreter(code, frame.pc))
			step_interpreted(&walk, &frame);
		else if (!step_compiled(&walk, &frame))
			return false;
		if (walk.sp <= sp || !visit(context, frame))
			return false;
	}
	return true;
}
