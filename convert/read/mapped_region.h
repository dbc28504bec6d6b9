/* One mapping of a process, as a recording, /proc or a core describes it. */
#pragma once

#include "convert/read/build_id.h"

struct mapped_region {
	int32_t pid;
	uint64_t start, size, file_offset;
	/* A file is identified by its device and inode, or by its build ID. What is not known is 0. */
	uint32_t major, minor;
	uint64_t inode, generation;
	struct build_id build_id;
	bool executable, shared;
	bool writable;    /* known for a live process or a core */
	const char *path; /* borrowed */
};
