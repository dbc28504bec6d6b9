/* What the name of a mapping tells of it, in a recording or in /proc. */
#pragma once

#include <stdbool.h>

#define ANONYMOUS_MAPPING "//anon"
#define KERNEL_MAPPING "[kernel.kallsyms]"
#define MEMFD_PREFIX "/memfd:"
#define DELETED_MARK " (deleted)"

bool is_anonymous(const char *path);
/* JITs that may not write and run the same page map one file twice. */
bool is_scratch_file(const char *path);
/* Whether it is the marker by which a producer announces its dump. */
bool is_dump_marker(const char *path);
