#include "convert/backtrace/mapped_files.h"

#include "common/base/text.h"
#include "convert/read/mapping_names.h"

enum { LARGEST_VDSO = 1 << 20 };

/* What the start of a file's first mapping says of it. */
struct file_head {
	bool is_known, is_elf;
	struct build_id build_id;
	uint64_t hash;
};

static struct file_head read_head(const struct snapshot *snapshot, const struct mapped_region *mapping)
{
	uint8_t page[SNAPSHOT_PAGE_SIZE];
	struct file_head head = {.is_known = snapshot_read(snapshot, mapping->start, page, sizeof(page)) ==
	                                     STORED_READ};
	head.is_elf = head.is_known && !memcmp(page, ELFMAG, SELFMAG);
	if (head.is_elf) {
		head.hash = module_head_hash(page);
		head.build_id = elf_head_build_id(page, sizeof(page));
	}
	return head;
}

/* Reading a device's memory could have effects. */
static bool is_file(const struct mapped_region *mapping)
{
	return !is_anonymous(mapping->path) && (*mapping->path == '/' ? !text_after(mapping->path, "/dev/")
	                                                              : text_equal(mapping->path, "[vdso]"));
}

static void find_sources(struct module *module, const struct mapped_region *mapping,
                         const struct snapshot_memory *memory)
{
	if (*module->path == '[' && !module->file_sought && mapping->size < LARGEST_VDSO) {
		AUTO_FREE uint8_t *image = snapshot_memory_copy(memory, mapping->start, mapping->size);
		module->file = elf_file_open_bytes(image, mapping->size);
		module->file_sought = module->file;
	}
	if (memory->snapshot->is_live && text_ends_with(mapping->path, DELETED_MARK) && module->head_hash &&
	    !module->live_paths[0]) {
		module->live_paths[0] = proc_mapped_file_path(mapping);
		module->live_paths[1] = xformat("/proc/%d/exe", mapping->pid);
	}
}

void map_snapshot_files(struct space *space, struct process *process, struct snapshot_memory *memory)
{
	CLEANUP(intern_free) struct intern_table paths = {0};
	VECTOR(struct file_head) heads = {0};
	vector_each (mapping, &memory->snapshot->mappings) {
		uint32_t path = intern_string(&paths, mapping->path);
		if (is_file(mapping) && !mapping->file_offset && !vector_slot(&heads, path)->is_elf)
			heads.items[path] = read_head(memory->snapshot, mapping);
	}
	vector_each (listed, &memory->snapshot->mappings) {
		uint32_t path = intern_string(&paths, listed->path);
		const struct file_head *head = vector_slot(&heads, path);
		struct mapped_region mapping = *listed;
		mapping.pid = process->pid;
		mapping.build_id = head->build_id;
		if (mapping.executable)
			space_map(space, process, &mapping, 0);
		if (!is_file(&mapping))
			continue;
		struct module *module = space_module(space, &mapping);
		module->head_hash = head->hash;
		module->may_be_elf |= head->is_elf || (!head->is_known && mapping.executable);
		find_sources(module, &mapping, memory);
		range_map_overlay(&memory->files,
		                  (struct range){mapping.start, mapping.start + mapping.size, module});
	}
	vector_free(&heads);
}
