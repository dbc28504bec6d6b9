#include "convert/unwind/thread_start.h"

#include "convert/unwind/stepper.h"

/* Between the call and the thread's end. */
enum { MOST_INSTRUCTIONS = 4 };

bool is_thread_start(const struct architecture *architecture, const struct place *place)
{
	const struct elf_file *file = place->code ? NULL : module_file(place->module);
	uint8_t bytes[CODE_WINDOW_SIZE];
	uint64_t address;
	if (!file || !elf_file_address(file, place->offset, &address))
		return false;
	struct machine_code code = code_around(place, address++, bytes);
	if (!code.bytes || !architecture->follows_indirect_call(&code, address))
		return false;
	struct instruction next = architecture->decode(&code, address);
	for (int i = 0; i < MOST_INSTRUCTIONS && next.flow == FLOW_NEXT; i++)
		next = architecture->decode(&code, address += next.length);
	/* clone ends a thread by the system call, and has a trap after that. */
	if (next.flow == FLOW_STOP && next.length)
		return elf_file_find_export(file, "clone");
	return next.flow == FLOW_CALL && next.target &&
	       (next.target == elf_file_find_export(file, "exit") ||
	        next.target == elf_file_find_export(file, "pthread_exit"));
}
