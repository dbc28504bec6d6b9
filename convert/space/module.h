/* A file that some process mapped as code, and the search for that same file, as it was, on this machine. */
#pragma once

#include "convert/read/elf_file.h"
#include "convert/read/mapped_region.h"
#include "convert/space/origin.h"

#define SYSTEM_DEBUG_ROOT "/usr/lib/debug"

struct module {
	uint32_t id; /* dense, from 0: other layers keep tables by it */
	char *path;
	const char *name; /* the path's last part */
	struct build_id build_id;
	uint64_t head_hash; /* stands in for a build ID that it lacks; 0 if not known */
	bool may_be_elf;    /* known in a snapshot, which has data files too */
	uint32_t major, minor;
	uint64_t inode, generation;
	int32_t pid; /* the first process that mapped it */
	const struct origin *origin;
	char *live_paths[2]; /* in /proc, where a running process still has a file that is deleted; or NULL */
	struct elf_file *file, *debug_file;
	struct file data; /* if it is no ELF file */
	bool file_sought, data_sought, debug_file_sought;
	bool changed; /* the file at its path is no longer the one that ran */
};

struct module *module_new(uint32_t id, const struct mapped_region *mapping, const struct origin *origin);
void module_free(struct module *module);

enum { MODULE_HEAD_SIZE = 1024 };
uint64_t module_head_hash(const uint8_t head[MODULE_HEAD_SIZE]);

/* NULL if it cannot be found; the first call warns of that. */
struct elf_file *module_file(struct module *module);
/* After module_file: true of a memfd that nothing shows to be a library. .NET runs its generated code from
 * one. */
bool module_is_jit_memory(const struct module *module);
/* The separate debug file, found by build ID or by debug link; or NULL. */
struct elf_file *module_debug_file(struct module *module);
/* The bytes of any mapped file; NULL if it cannot be found. One that is not ELF has no build ID to check. */
const struct file *module_contents(struct module *module);
