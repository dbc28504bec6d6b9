#include "convert/read/mapping_names.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

bool is_anonymous(const char *path)
{
	static const char *const names[] = {"//anon",    "[anon",          "[heap]", "[stack",
	                                    "/dev/zero", "/anon_hugepage", "/SYSV"};
	return !*path || text_starts_with_any(path, names, ARRAY_SIZE(names));
}

bool is_scratch_file(const char *path)
{
	static const char *const names[] = {MEMFD_PREFIX, "/dev/shm/"};
	return text_starts_with_any(path, names, ARRAY_SIZE(names));
}

bool is_dump_marker(const char *path)
{
	const char *name = path_last_part(path);
	return !fnmatch("jit-[0-9]*.dump", name, 0) || !fnmatch("jit-[0-9]*.dump" DELETED_MARK, name, 0);
}
