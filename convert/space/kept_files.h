/* Where `jitstack record` keeps files in a recording's folder. The native ones are laid out as perf's
 * build-ID cache, so that `perf --buildid-dir` finds them too. The caller frees each path. */
#pragma once

#include <stdbool.h>

#include "convert/read/build_id.h"
#include "convert/read/source/script.h"

#define KEPT_FILES_FOLDER "files"

/* Whether the folder is one of our recorder's. */
bool has_kept_files(const char *folder);
/* `kind` is "elf", "debug" or "vdso". */
char *kept_file_path(const char *folder, const struct build_id *id, const char *kind);
/* For a file that has no build ID. */
char *kept_file_path_by_inode(const char *folder, uint32_t major, uint32_t minor, uint64_t inode);
char *kept_kernel_symbols_path(const char *folder);

/* The script's own file is kept only if the journal lacks its text. For the last kind, see found_map. */
enum kept_script_file { KEPT_SCRIPT, KEPT_MAP, KEPT_DOUBTFUL_MAP };

char *kept_script_path(const char *folder, const struct script *script, enum kept_script_file kind);
