#include "common/vm/cruby/cruby_threads.h"

#include <string.h>

#define WORD ((uint64_t)8)

enum { THREAD_RACTOR = 24, THREAD_VM = 32, VM_RACTOR_COUNT = 24, VM_LOCK_OWNER = 88 };
enum { LARGEST_NAME_SHIFT = 32, SMALLEST_NIL = 4, LONGEST_TITLE = 255 };

uint64_t cruby_thread_ractor(const struct cruby *vm, uint64_t thread)
{
	return cruby_field(vm, thread, THREAD_RACTOR);
}

uint32_t cruby_ractor_count(const struct cruby *vm, uint64_t thread)
{
	return (uint32_t)cruby_field(vm, cruby_field(vm, thread, THREAD_VM), VM_RACTOR_COUNT);
}

bool cruby_holds_gvl(const struct cruby *vm, uint64_t thread)
{
	return thread && cruby_field(vm, cruby_thread_ractor(vm, thread),
	                             vm->version->gvl_owner + vm->gvl_shift) == thread;
}

/* A mutex is a word longer in aarch64's glibc, and one or two of them come before the GVL's holder. */
bool cruby_confirm_gvl(struct cruby *vm, uint64_t holder)
{
	for (vm->gvl_shift = 0; vm->gvl_shift <= 2 * WORD; vm->gvl_shift += WORD)
		if (cruby_holds_gvl(vm, holder))
			return !cruby_waits_for_gvl(vm, holder);
	vm->gvl_shift = 0;
	return false;
}

/* A list's node is zeroed before its first use, and points at itself after it. */
bool cruby_waits_for_gvl(const struct cruby *vm, uint64_t thread)
{
	uint64_t next = cruby_field(vm, thread, vm->version->ready_node);
	return next && next != thread + vm->version->ready_node;
}

/* With several Ractors, the one that collects has the lock of the whole VM. With one, that is not taken. */
bool cruby_is_collector(const struct cruby *vm, uint64_t thread)
{
	uint64_t owner = cruby_field(vm, cruby_field(vm, thread, THREAD_VM),
	                             VM_LOCK_OWNER + (vm->gvl_shift ? WORD : 0));
	return cruby_holds_gvl(vm, thread) && (!owner || owner == cruby_thread_ractor(vm, thread));
}

/* Patch releases move the name, as 4.0.6 has. It comes after the fiber scheduler, which is nil or an object,
 * and a flag. */
bool cruby_put_thread_name(const struct cruby *vm, uint64_t thread, struct buffer *out)
{
	uint64_t first = vm->version->thread_name;
	for (uint64_t offset = first; offset <= first + LARGEST_NAME_SHIFT; offset += WORD)
		if (cruby_field(vm, thread, offset - 2 * WORD) >= SMALLEST_NIL &&
		    cruby_field(vm, thread, offset - WORD) <= 1)
			return cruby_put_string(vm, cruby_field(vm, thread, offset), out);
	return false;
}

/* Ruby writes the title over the arguments, and then ends their vector after the first. */
bool cruby_put_process_title(const struct cruby *vm, uint64_t initial_stack, struct buffer *out)
{
	char title[LONGEST_TITLE + 1];
	if (cruby_field(vm, initial_stack, 0) < 2 || cruby_field(vm, initial_stack, 2 * WORD) ||
	    !memory_read_string(vm->memory, cruby_field(vm, initial_stack, WORD), title, sizeof(title)))
		return false;
	buffer_put_text(out, title);
	return *title;
}
