/* Copies the programs and libraries that run into the recording, so that it converts anywhere and at any
 * time. A file is opened at once, before it can be replaced, and copied bit by bit, so that no sample
 * waits. */
#pragma once

#include "common/base/warnings.h"
#include "convert/read/elf_file.h"
#include "convert/read/perf/perf_record.h"
#include "convert/record/store/folder.h"

struct binary_cache_job;

/* Zeroed if the file cannot be read. */
struct kept_file {
	struct build_id build_id;
	uint64_t image_size; /* in memory */
	uint64_t padding; /* how much further from the file's start its code is in memory than in the file */
};

/* Zero it, and set the first two fields. */
struct binary_cache {
	const struct folder *folder;
	struct warnings *warnings;
	struct intern_table identities;
	VECTOR(struct kept_file) files; /* by the identity's id */
	VECTOR(struct binary_cache_job) jobs;
};

struct kept_file binary_cache_add(struct binary_cache *cache, const struct mapped_region *mapping);
/* Copies the next part of a file. Returns false once there is nothing left to copy. */
bool binary_cache_work(struct binary_cache *cache);
/* Forgets which files it has seen, since their copies may have been deleted. */
void binary_cache_forget(struct binary_cache *cache);
void binary_cache_free(struct binary_cache *cache);
