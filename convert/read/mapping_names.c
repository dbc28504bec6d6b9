#include "convert/read/mapping_names.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

static bool starts_with_any(const char *path, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_after(path, prefixes[i]))
			return true;
	return false;
}

bool is_anonymous(const char *path)
{
	static const char *const names[] = {"//anon",    "[anon",          "[heap]", "[stack",
	                                    "/dev/zero", "/anon_hugepage", "/SYSV"};
	return !*path || starts_with_any(path, names, ARRAY_SIZE(names));
}

bool is_scratch_file(const char *path)
{
	static const char *const names[] = {"/memfd:", "/dev/shm/"};
	return starts_with_any(path, names, ARRAY_SIZE(names));
}

bool is_dump_marker(const char *path)
{
	const char *name = path_last_part(path);
	return !fnmatch("jit-[0-9]*.dump", name, 0) || !fnmatch("jit-[0-9]*.dump" DELETED_MARK, name, 0);
}

bool is_ruby_file(const char *name)
{
	return text_after(name, "libruby") || !fnmatch("ruby*([0-9.])", name, FNM_EXTMATCH);
}
