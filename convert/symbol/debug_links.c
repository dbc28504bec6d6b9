#include "convert/symbol/debug_links.h"

#include <sys/stat.h>

#include "common/base/cursor.h"
#include "common/base/text.h"

static bool is_special_file(const char *root, const char *folder, const char *name)
{
	AUTO_FREE char *path = xformat("%s%s%s", root, folder, name);
	struct stat status;
	return !stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* These are the places that find_separate_debug_file tries, in binutils 2.40. */
static bool may_reach_special_file(const char *linking_path, const char *name)
{
	AUTO_FREE char *real_path = realpath(linking_path, NULL),
		       *real_folder = path_folder(real_path ?: linking_path);
	AUTO_FREE char *folder = path_folder(linking_path), *in_real_folder = xformat("%s/", real_folder);
	return is_special_file("", "", name) || is_special_file(folder, "/", name) ||
	       is_special_file(folder, "/.debug/", name) ||
	       is_special_file("/usr/lib/debug", in_real_folder, name) ||
	       is_special_file("/usr/lib/debug/usr", in_real_folder, name);
}

bool debug_links_are_safe(const struct elf_file *file)
{
	static const char *const sections[] = {".gnu_debugaltlink", ".gnu_debuglink"};
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header = {0};
		const Elf_Data *data = elf_rawdata(elf_file_section(file, sections[i], &header), NULL);
		if (!data)
			continue;
		struct cursor link = cursor_over(data->d_buf, data->d_size, false);
		const char *name = cursor_string(&link);
		if (link.failed || (header.sh_flags & SHF_COMPRESSED) ||
		    may_reach_special_file(file->file.path, name))
			return false;
	}
	return true;
}
