#include "convert/space/kept_files.h"

#include <inttypes.h>
#include <unistd.h>

#include "convert/space/origin.h"

bool has_kept_files(const char *folder)
{
	AUTO_FREE char *path = xformat("%s/" KEPT_FILES_FOLDER "/.build-id", folder);
	return !access(path, F_OK);
}

char *kept_file_path(const char *folder, const struct build_id *id, const char *kind)
{
	AUTO_FREE char *root = xformat("%s/" KEPT_FILES_FOLDER, folder), *suffix = xformat("/%s", kind);
	return build_id_path(root, id, suffix);
}

char *kept_file_path_by_inode(const char *folder, uint32_t major, uint32_t minor, uint64_t inode)
{
	return xformat("%s/" KEPT_FILES_FOLDER "/inode-%" PRIu32 "-%" PRIu32 "-%" PRIu64, folder, major,
	               minor, inode);
}

char *kept_kernel_symbols_path(const char *folder)
{
	return xformat("%s/" KEPT_FILES_FOLDER "/kallsyms", folder);
}

/* One script may have had another map each time that it was loaded. */
char *kept_script_path(const char *folder, const struct script *script, enum kept_script_file kind)
{
	static const char *const suffixes[] = {
		[KEPT_SCRIPT] = "js", [KEPT_MAP] = "map", [KEPT_DOUBTFUL_MAP] = "newer.map"};
	return xformat("%s/" KEPT_FILES_FOLDER "/maps/%016" PRIx64 "-%" PRIu64 ".%s", folder,
	               hash_bytes(script->name, strlen(script->name), script->facts.fingerprint),
	               script->facts.loaded_after, suffixes[kind]);
}
