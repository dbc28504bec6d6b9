#include "common/vm/cpython/cpython_frames.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/vm/cpython/cpython_objects.h"

enum { FIRST_OWNER_OF_ENTRIES = 3, CODE_UNIT = 2, LONGEST_SEARCH = 1 << 10, LARGEST_NATIVE_FRAME = 1 << 14 };

struct link {
	struct cpython_frame frame;
	uint64_t previous;
	bool is_entry;
};

static bool read_link(const struct cpython *vm, uint64_t address, struct link *link)
{
	const typeof(vm->layout.frame) *at = &vm->layout.frame;
	uint8_t head[CPYTHON_LARGEST_HEAD];
	size_t size =
		MAX(MAX(at->code, at->previous), MAX(at->instruction, at->bytecode_copy)) + sizeof(uint64_t);
	if (!address || !memory_read(vm->memory, address, head, MAX(size, at->owner + 1)))
		return false;
	*link = (struct link){{address}, .is_entry = at->owner && head[at->owner] >= FIRST_OWNER_OF_ENTRIES};
	memcpy(&link->previous, head + at->previous, sizeof(link->previous));
	memcpy(&link->frame.code, head + at->code, sizeof(link->frame.code));
	memcpy(&link->frame.instruction, head + at->instruction, sizeof(link->frame.instruction));
	if (at->bytecode_copy)
		memcpy(&link->frame.bytecode_copy, head + at->bytecode_copy,
		       sizeof(link->frame.bytecode_copy));
	if (!vm->layout.code.bytecode)
		link->frame.instruction = (int64_t)(int32_t)link->frame.instruction * CODE_UNIT;
	link->frame.code = cpython_untag(link->frame.code);
	return true;
}

static uint64_t cframe_of(const struct cpython *vm, uint64_t thread)
{
	return vm->layout.thread.cframe ? cpython_field(vm, thread, vm->layout.thread.cframe) : 0;
}

/* The last one is in the thread's state, and stands for no call. */
static uint64_t outer_cframe(const struct cpython *vm, uint64_t cframe)
{
	return cpython_field(vm, cframe, vm->layout.cframe.previous);
}

static uint64_t frame_in(const struct cpython *vm, uint64_t cframe)
{
	return cpython_field(vm, cframe, vm->layout.cframe.frame);
}

/* Goes outward to the next entry frame, or gives up on a long segment. The address is 0 if the chain breaks.
 */
static struct link seek_entry(const struct cpython *vm, uint64_t frame)
{
	struct link link;
	for (int i = 0; read_link(vm, frame, &link); i++, frame = link.previous)
		if (link.is_entry || i == LONGEST_SEARCH)
			return link;
	return (struct link){0};
}

/* 3.12 links a new `cframe` some instructions before it fills that in. Until then it has whatever was on the
 * stack, which does not lead on to the frames of the outer one. */
static uint64_t innermost_frame(const struct cpython *vm, uint64_t thread)
{
	if (vm->layout.thread.frame)
		return cpython_field(vm, thread, vm->layout.thread.frame);
	uint64_t cframe = cframe_of(vm, thread), frame = frame_in(vm, cframe),
		 outer = outer_cframe(vm, cframe);
	if (vm->layout.entries != CPYTHON_ENTRY_FRAMES || !outer)
		return frame;
	struct link end = seek_entry(vm, frame);
	uint64_t distance = MAX(end.frame.address, cframe) - MIN(end.frame.address, cframe);
	bool is_sound =
		end.is_entry ? distance < LARGEST_NATIVE_FRAME && end.previous == frame_in(vm, outer)
			     : cpython_object_field(vm, end.frame.code, CPYTHON_OBJECT_TYPE) == vm->code_type;
	return is_sound ? frame : frame_in(vm, outer);
}

/* On 3.10, a frame that is returning or that passes an exception into a generator has no call of its own.
 * Such frames are at or near the leaf, so the entries are then counted from the root. */
static void align_entries_at_root(struct cpython_frame *frames, size_t count)
{
	size_t missing = 0;
	while (missing < count && !frames[count - missing - 1].entry_address)
		missing++;
	for (size_t i = count; missing && i--;)
		frames[i].entry_address = i >= missing ? frames[i - missing].entry_address : 0;
}

bool cpython_read_frames(const struct cpython *vm, uint64_t thread, struct buffer *frames, size_t most)
{
	enum cpython_entries entries = vm->layout.entries;
	uint64_t next = innermost_frame(vm, thread);
	uint64_t cframe = entries == CPYTHON_ENTRY_FRAMES ? 0 : cframe_of(vm, thread);
	uint64_t outer = outer_cframe(vm, cframe);
	struct cpython_frame *last = NULL;
	struct link link;
	frames->size = 0;
	for (size_t i = 0; i < most && read_link(vm, next, &link); i++, next = link.previous) {
		if (link.is_entry) {
			if (last && !last->entry_address)
				last->entry_address = next;
			continue;
		}
		if (outer && (entries == CPYTHON_CFRAME_PER_FRAME || link.previous == frame_in(vm, outer))) {
			link.frame.entry_address = cframe;
			cframe = outer;
			outer = outer_cframe(vm, cframe);
		}
		if (!(last = (struct cpython_frame *)buffer_extend(frames, sizeof(*last))))
			return false;
		*last = link.frame;
	}
	if (!next && entries == CPYTHON_CFRAME_PER_FRAME)
		align_entries_at_root(BUFFER_ITEMS(*frames, struct cpython_frame),
		                      BUFFER_COUNT(*frames, struct cpython_frame));
	/* A generator that is yielding may have been unlinked from its caller already. */
	return !next && (!last || last->entry_address);
}

bool cpython_has_frames(const struct cpython *vm, uint64_t thread)
{
	uint64_t cframe = cframe_of(vm, thread);
	return cframe ? outer_cframe(vm, cframe) : innermost_frame(vm, thread);
}

uint64_t cpython_innermost_entry(const struct cpython *vm, uint64_t thread)
{
	return cframe_of(vm, thread) ?: seek_entry(vm, innermost_frame(vm, thread)).frame.address;
}

uint64_t cpython_first_local(const struct cpython *vm, const struct cpython_frame *frame)
{
	return cpython_untag(cpython_field(vm, frame->address, vm->layout.frame.locals));
}
