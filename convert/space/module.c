#include "convert/space/module.h"

#include <elfutils/libdwelf.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <zlib.h>

#include "common/base/text.h"
#include "convert/read/mapping_names.h"
#include "convert/space/kept_files.h"

struct module *module_new(uint32_t id, const struct mapped_region *mapping, const struct origin *origin)
{
	struct module *module = xcalloc(1, sizeof(*module));
	size_t length = strlen(mapping->path) -
	                (text_ends_with(mapping->path, DELETED_MARK) ? strlen(DELETED_MARK) : 0);
	*module = (struct module){
		.id = id,
		.path = xmemdup(mapping->path, length),
		.build_id = mapping->build_id.size ? mapping->build_id
	                                           : provenance_build_id(origin->provenance, mapping->path),
		.major = mapping->major,
		.minor = mapping->minor,
		.inode = mapping->inode,
		.generation = mapping->generation,
		.pid = mapping->pid,
		.origin = origin,
	};
	module->name = path_last_part(module->path);
	return module;
}

void module_free(struct module *module)
{
	elf_file_close(module->file);
	elf_file_close(module->debug_file);
	file_close(&module->data);
	free(module->live_paths[0]);
	free(module->live_paths[1]);
	free(module->path);
	free(module);
}

/* With -z or a pipe perf collects no build IDs. Then only the inode can show that a file was replaced. */
static bool was_replaced(const struct module *module, const struct elf_file *file)
{
	struct stat status;
	if (!module->inode || !text_equal(file->file.path, module->path) ||
	    !origin_is_this_host(module->origin) || fstat(file->file.fd, &status) ||
	    status.st_dev != makedev(module->major, module->minor))
		return false;
	long generation = 0;
	return status.st_ino != module->inode ||
	       (module->generation && !ioctl(file->file.fd, FS_IOC_GETVERSION, &generation) &&
	        (uint32_t)generation != (uint32_t)module->generation);
}

uint64_t module_head_hash(const uint8_t head[MODULE_HEAD_SIZE])
{
	return hash_bytes(head, MODULE_HEAD_SIZE, 0) | 1;
}

static bool is_same(const struct module *module, const struct elf_file *file)
{
	uint8_t head[MODULE_HEAD_SIZE];
	if (module->build_id.size)
		return build_id_equal(&module->build_id, &file->build_id);
	if (module->head_hash)
		return file_read_at(&file->file, 0, head, sizeof(head)) &&
		       module_head_hash(head) == module->head_hash;
	return !was_replaced(module, file);
}

static struct elf_file *keep_if_same(struct module *module, struct elf_file *file)
{
	if (!file || is_same(module, file))
		return file;
	module->changed = true;
	elf_file_close(file);
	return NULL;
}

static struct elf_file *open_own_vdso(struct module *module)
{
	if (!module->build_id.size && !origin_is_this_kernel(module->origin))
		return NULL;
	return keep_if_same(module, elf_file_open_vdso());
}

static void warn_of_loss(const struct module *module)
{
	if (module->changed)
		warnings_add(
			module->origin->warnings,
			"%s: the file has changed since the recording or core was made (its %s differs), so its frames are unknown; --symfs names a folder with the old one",
			module->path,
			module->build_id.size ? "build ID"
			: module->head_hash   ? "header"
					      : "inode");
	else if (*module->path == '/' && access(module->path, R_OK))
		warnings_add(
			module->origin->warnings,
			"%s: cannot find or read the file, so its frames are unknown; --symfs names a folder that has it",
			module->path);
}

bool module_is_jit_memory(const struct module *module)
{
	return !module->file && !module->build_id.size && text_after(module->path, MEMFD_PREFIX);
}

struct elf_file *module_file(struct module *module)
{
	if (module->file_sought)
		return module->file;
	module->file_sought = true;
	CLEANUP(path_list_free) struct path_list paths = {0};
	bool is_vdso = text_equal(module->path, "[vdso]");
	path_list_add(&paths, module->build_id.size
	                              ? kept_file_path(module->origin->folder, &module->build_id,
	                                               is_vdso ? "vdso" : "elf")
	                              : kept_file_path_by_inode(module->origin->folder, module->major,
	                                                        module->minor, module->inode));
	for (size_t i = 0; i < ARRAY_SIZE(module->live_paths) && module->live_paths[i]; i++)
		path_list_add(&paths, xstrdup(module->live_paths[i]));
	if (is_vdso)
		module->file = open_own_vdso(module);
	else if (*module->path == '/')
		origin_add_views(module->origin, module->pid, module->path, &paths);
	if (module->build_id.size)
		path_list_add(&paths, build_id_cache_path(&module->build_id, is_vdso ? "vdso" : "elf"));
	for (size_t i = 0; !module->file && i < paths.count; i++)
		module->file = keep_if_same(module, elf_file_open(paths.items[i]));
	if (module->file)
		module->changed = false;
	else if (!is_vdso && !module_is_jit_memory(module))
		warn_of_loss(module);
	/* Our own vDSO has no path by which to open it again. */
	if (!is_vdso)
		elf_file_spare_descriptor(module->file);
	return module->file;
}

const struct file *module_contents(struct module *module)
{
	if (module->head_hash)
		return module_file(module) ? &module->file->file : NULL;
	CLEANUP(path_list_free) struct path_list paths = {0};
	if (!module->data_sought)
		origin_add_views(module->origin, module->pid, module->path, &paths);
	module->data_sought = true;
	for (size_t i = 0; !module->data.path && i < paths.count; i++)
		error_free(file_open(&module->data, paths.items[i]));
	if (paths.count && !module->data.path)
		warn_of_loss(module);
	file_spare_descriptor(&module->data);
	return module->data.path ? &module->data : NULL;
}

static void add_debug_link_paths(const struct module *module, const char *link, struct path_list *paths)
{
	AUTO_FREE char *folder = path_folder(module->path);
	AUTO_FREE char *beside = xformat("%s/%s", folder, link),
		       *hidden = xformat("%s/.debug/%s", folder, link);
	AUTO_FREE char *central = xformat("%s%s/%s", SYSTEM_DEBUG_ROOT, folder, link);
	origin_add_views(module->origin, module->pid, beside, paths);
	origin_add_views(module->origin, module->pid, hidden, paths);
	origin_add_views(module->origin, module->pid, central, paths);
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
	size_t size;
	const char *bytes = elf_rawfile(file->elf, &size);
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

struct elf_file *module_debug_file(struct module *module)
{
	if (module->debug_file_sought)
		return module->debug_file;
	module->debug_file_sought = true;
	CLEANUP(path_list_free) struct path_list paths = {0};
	const struct elf_file *file = module_file(module);
	const struct build_id *id = file ? &file->build_id : &module->build_id;
	GElf_Word checksum = 0;
	const char *link = file ? dwelf_elf_gnu_debuglink(file->elf, &checksum) : NULL;
	if (id->size) {
		AUTO_FREE char *by_id = build_id_path(SYSTEM_DEBUG_ROOT, id, ".debug");
		origin_add_views(module->origin, module->pid, by_id, &paths);
		path_list_add(&paths, kept_file_path(module->origin->folder, id, "debug"));
		path_list_add(&paths, build_id_cache_path(id, "debug"));
	}
	if (link && !text_equal(link, module->name))
		add_debug_link_paths(module, link, &paths);
	for (size_t i = 0; !module->debug_file && i < paths.count; i++) {
		struct elf_file *found = elf_file_open(paths.items[i]);
		if (found &&
		    (id->size ? build_id_equal(id, &found->build_id) : has_checksum(found, checksum)))
			module->debug_file = found;
		else
			elf_file_close(found);
	}
	elf_file_spare_descriptor(module->debug_file);
	return module->debug_file;
}
