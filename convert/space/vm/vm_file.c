#include "convert/space/vm/vm_file.h"

#include <fnmatch.h>

static bool place_file(struct vm_file *file, const struct mapped_region *first)
{
	const struct elf_segment *head = file->elf->segments.items;
	if (!file->elf->segments.count)
		return false;
	file->start = first->start;
	file->bias = first->start - (head->address - head->offset);
	vector_each (segment, &file->elf->segments) {
		if (segment->flags & PF_W) {
			file->data_start = file->data_start ?: file->bias + segment->address;
			file->data_end = file->bias + segment->address + segment->memory_size;
		}
	}
	return true;
}

/* A VM's crash handler may map its library once more, to read its symbols. Any memory may follow that view,
 * so the test is whether the file's own data is in its place, and writable. */
static bool is_loaded(const struct vm_file *file, const struct snapshot *snapshot)
{
	vector_each (segment, &file->elf->segments) {
		uint64_t last = file->bias + segment->address + segment->size - 1;
		const struct mapped_region *data = snapshot_mapping(snapshot, last);
		if ((segment->flags & PF_W) && data && data->writable &&
		    last - data->start + data->file_offset == segment->offset + segment->size - 1)
			return true;
	}
	return false;
}

bool vm_file_find(struct vm_file *file, struct snapshot_memory *memory, const char *library_pattern,
                  const char *symbol)
{
	vector_each (mapping, &memory->snapshot->mappings) {
		const struct range *mapped =
			mapping->file_offset ? NULL : range_map_find(&memory->files, mapping->start);
		*file = (struct vm_file){mapped ? mapped->owner : NULL};
		if (!mapped || !file->module->may_be_elf ||
		    (strstr(file->module->name, ".so") &&
		     fnmatch(library_pattern, file->module->name, FNM_EXTMATCH)))
			continue;
		file->elf = module_file(file->module);
		if (file->elf && elf_file_find_export(file->elf, symbol) && place_file(file, mapping) &&
		    is_loaded(file, memory->snapshot))
			return true;
	}
	return false;
}

uint64_t vm_file_symbol(const struct vm_file *file, const char *name)
{
	uint64_t address = elf_file_find_export(file->elf, name);
	return address ? address + file->bias : 0;
}

uint64_t vm_file_lookup(void *file, const char *name)
{
	return vm_file_symbol(file, name);
}
