#include "convert/symbol/binutils.h"

/* bfd.h insists on it. */
#include "config.h"

#include <bfd.h>

struct debug_info {
	bfd *bfd;
};

static void ignore_message(const char *format, va_list arguments)
{
}

static bfd *open_object(const struct elf_file *file)
{
	static bool initialised;
	if (!initialised) {
		bfd_init();
		bfd_set_error_handler(ignore_message);
		initialised = true;
	}
	bfd *object = bfd_openr(file->file.path, NULL);
	if (!object)
		return NULL;
	object->flags |= BFD_DECOMPRESS;
	if (bfd_check_format(object, bfd_object))
		return object;
	bfd_close(object);
	return NULL;
}

struct debug_info *debug_info_open(const struct elf_file *file)
{
	struct debug_info info = {open_object(file)};
	return info.bfd ? xmemdup(&info, sizeof(info)) : NULL;
}

void debug_info_close(struct debug_info *info)
{
	if (info)
		bfd_close(info->bfd);
	free(info);
}

bool debug_info_find(struct debug_info *info, uint64_t address, struct source_position *position)
{
	*position = (struct source_position){0};
	for (asection *section = info->bfd->sections; section; section = section->next) {
		uint64_t offset = address - bfd_section_vma(section);
		if ((bfd_section_flags(section) & SEC_CODE) && offset < bfd_section_size(section))
			return bfd_find_nearest_line(info->bfd, section, NULL, offset, &position->file,
			                             &position->function, &position->line);
	}
	return false;
}

bool debug_info_next_caller(struct debug_info *info, struct source_position *position)
{
	return bfd_find_inliner_info(info->bfd, &position->file, &position->function, &position->line);
}

char *demangle(const char *symbol)
{
	return bfd_demangle(NULL, symbol, 0) ?: xstrdup(symbol);
}
