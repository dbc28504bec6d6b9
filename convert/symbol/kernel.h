/* Names kernel addresses from kallsyms, if there is a copy for the kernel that the recording was made on. */
#pragma once

#include "convert/space/space.h"
#include "convert/symbol/frame.h"
#include "convert/symbol/kallsyms_cache.h"

struct kernel_symbols {
	const struct space *space;
	bool is_read;
	struct kallsyms_cache
		cache; /* while it is open, it stands in for the two below; it lacks the modules */
	struct buffer text;
	VECTOR(struct kernel_symbol) symbols;
	uint64_t shift; /* from the recording's addresses to the table's; not 0 after a reboot */
};

struct frame kernel_frame(struct kernel_symbols *kernel, uint64_t address, struct intern_table *strings);
void kernel_symbols_free(struct kernel_symbols *kernel);
/* Its size is 0 if the kernel does not tell. */
struct build_id running_kernel_build_id(void);
