#include "convert/record/store/binary_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/range_map.h"
#include "common/base/text.h"
#include "convert/read/mapping_names.h"
#include "convert/record/store/copying.h"
#include "convert/record/target.h"
#include "convert/space/kept_files.h"
#include "convert/space/module.h"

enum { CHUNK_SIZE = 1 << 20 };

struct binary_cache_job {
	struct elf_file *source;
	char *path;
	int copy;
	uint64_t done;
};

static void make_parents(const char *path, size_t existing)
{
	for (const char *slash = path + existing; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *parent = xmemdup(path, slash - path);
		mkdir(parent, S_IRWXU);
	}
}

static char *partial_path(const struct binary_cache_job *job)
{
	return xformat("%s.part", job->path);
}

/* Recording one program again and again is usual. A path with a build ID stands for the same bytes there. */
static bool link_from_earlier(const struct folder *folder, const char *path)
{
	const char *inner = path + strlen(folder->held_path);
	if (!folder->earlier || !strstr(inner, "/.build-id/"))
		return false;
	AUTO_FREE char *old = xformat("%s%s", folder->earlier, inner);
	AUTO_CLOSE int fd = open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_FREE char *held = xformat("/proc/self/fd/%d", fd);
	struct stat status;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
		return false;
	make_parents(path, strlen(folder->held_path));
	return !linkat(AT_FDCWD, held, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Takes the file and the path over. */
static void add_job(struct binary_cache *cache, struct elf_file *source, char *path)
{
	bool is_kept = !access(path, F_OK);
	vector_each (job, &cache->jobs)
		is_kept |= text_equal(job->path, path);
	if (source && !is_kept && !link_from_earlier(cache->folder, path)) {
		vector_push(&cache->jobs, (struct binary_cache_job){source, path, -1});
		/* Each job holds its file open, so a burst of new programs must wait for the copies. */
		for (bool is_pressing = descriptor_is_scarce(source->file.fd); is_pressing;)
			is_pressing = binary_cache_work(cache);
		return;
	}
	elf_file_close(source);
	free(path);
}

/* An overlay file system may use an inode number's upper half for its own ends. */
static int if_mapped_file(int fd, const struct mapped_region *mapping)
{
	struct stat status;
	if (fd >= 0 && (fstat(fd, &status) || (uint32_t)status.st_ino != (uint32_t)mapping->inode))
		close_indirect(&fd);
	return fd;
}

/* A file that has been replaced is still to be had through /proc: any by root, and the program by its
 * user. */
static int open_mapped_file(const struct target *target, const struct mapped_region *mapping)
{
	AUTO_FREE char *by_address = proc_mapped_file_path(mapping);
	AUTO_FREE char *program = xformat("/proc/%d/exe", mapping->pid);
	const char *const links[] = {by_address, program};
	int fd = if_mapped_file(target_open_file(target, mapping->path), mapping);
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(links); i++) {
		AUTO_CLOSE int place = open(links[i], O_PATH | O_CLOEXEC);
		fd = if_mapped_file(target_reopen(target, place), mapping);
	}
	return fd;
}

static void add_debug_file(struct binary_cache *cache, const struct target *target, const struct build_id *id)
{
	AUTO_FREE char *path = build_id_path(SYSTEM_DEBUG_ROOT, id, ".debug");
	AUTO_CLOSE int fd = target_open_file(target, path);
	if (fd >= 0)
		add_job(cache, elf_file_open_fd(fd), kept_file_path(cache->folder->held_path, id, "debug"));
}

static struct kept_file describe(const struct elf_file *file, uint64_t code_offset)
{
	struct kept_file kept = {file->build_id};
	uint64_t address;
	if (!elf_file_address(file, code_offset, &address))
		return kept;
	const struct elf_segment *first = file->segments.items, *last = vector_last(&file->segments);
	uint64_t base = first->address - first->offset;
	kept.image_size = last->address + last->size - base;
	kept.padding = address - code_offset - base;
	return kept;
}

static struct kept_file add_file(struct binary_cache *cache, const struct target *target,
                                 const struct mapped_region *mapping, int fd)
{
	const char *folder = cache->folder->held_path;
	struct elf_file *file = elf_file_open_fd(fd);
	if (!file)
		return (struct kept_file){0};
	/* A mapping's first page may begin with the end of the segment before. */
	struct kept_file kept = describe(file, mapping->file_offset + getpagesize() - 1);
	if (!kept.image_size)
		kept = describe(file, mapping->file_offset);
	add_job(cache, file,
	        kept.build_id.size
	                ? kept_file_path(folder, &kept.build_id, "elf")
	                : kept_file_path_by_inode(folder, mapping->major, mapping->minor, mapping->inode));
	if (kept.build_id.size)
		add_debug_file(cache, target, &kept.build_id);
	return kept;
}

static struct kept_file add_vdso(struct binary_cache *cache)
{
	struct elf_file *file = elf_file_open_vdso();
	struct build_id id = file ? file->build_id : (struct build_id){0};
	add_job(cache, file, kept_file_path(cache->folder->held_path, &id, "vdso"));
	return (struct kept_file){id};
}

struct kept_file binary_cache_add(struct binary_cache *cache, const struct mapped_region *mapping)
{
	/* A 32-bit process has another vDSO than ours. */
	if (text_equal(mapping->path, "[vdso]") && mapping->start > UINT32_MAX)
		return add_vdso(cache);
	if (*mapping->path != '/' || is_anonymous(mapping->path) || is_dump_marker(mapping->path))
		return (struct kept_file){0};
	CLEANUP(target_close) struct target target;
	target_open(&target, mapping->pid);
	AUTO_CLOSE int fd = open_mapped_file(&target, mapping);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return (struct kept_file){0};
	const uint64_t identity[] = {status.st_dev, status.st_ino, status.st_ctim.tv_sec,
	                             status.st_ctim.tv_nsec};
	uint32_t id = intern(&cache->identities, identity, sizeof(identity)) - 1;
	if (id == cache->files.count)
		vector_push(&cache->files, add_file(cache, &target, mapping, fd));
	return cache->files.items[id];
}

/* Passes data that names and unwinding have no use for, which stays a hole in the copy. It is half of Node.
 * Returns how much is wanted from there on. */
static uint64_t skip_unneeded(struct binary_cache_job *job)
{
	static const char *const unneeded[] = {".rodata", ".data", ".data.rel.ro"};
	uint64_t end = MIN(job->done + CHUNK_SIZE, job->source->file.size);
	for (size_t i = 0; i < ARRAY_SIZE(unneeded); i++) {
		GElf_Shdr section;
		if (!elf_file_section(job->source, unneeded[i], &section) || !section.sh_size)
			continue;
		if (job->done - section.sh_offset < section.sh_size) {
			job->done =
				MIN(range_end(section.sh_offset, section.sh_size), job->source->file.size);
			return 0;
		}
		end = section.sh_offset > job->done ? MIN(end, section.sh_offset) : end;
	}
	return end - job->done;
}

static bool begin_copy(const struct binary_cache *cache, struct binary_cache_job *job)
{
	AUTO_FREE char *path = partial_path(job);
	if (!folder_has_room(cache->folder, job->source->file.size))
		return false;
	make_parents(path, strlen(cache->folder->held_path));
	job->copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	return job->copy >= 0 && !ftruncate(job->copy, (off_t)job->source->file.size);
}

static void end_last_job(struct binary_cache *cache)
{
	struct binary_cache_job *job = &cache->jobs.items[--cache->jobs.count];
	AUTO_FREE char *path = partial_path(job);
	if (job->copy >= 0 && (job->done < job->source->file.size || rename(path, job->path)))
		unlink(path);
	close_indirect(&job->copy);
	elf_file_close(job->source);

	free(job->path);
}

bool binary_cache_work(struct binary_cache *cache)
{
	if (!cache->jobs.count)
		return false;
	struct binary_cache_job *job = vector_last(&cache->jobs);
	bool copying = job->copy >= 0 || begin_copy(cache, job);
	uint64_t size = skip_unneeded(job);
	copying = copying && copy_range(job->source->file.fd, job->copy, job->done, size);
	if (copying)
		job->done += size;
	else
		warnings_add(
			cache->warnings,
			"cannot keep copies of all programs and libraries: %s; convert the recording on this machine",
			strerror(errno));
	if (!copying || job->done == job->source->file.size)
		end_last_job(cache);
	return true;
}

void binary_cache_forget(struct binary_cache *cache)
{
	vector_free(&cache->files);
	intern_free(&cache->identities);
}

void binary_cache_free(struct binary_cache *cache)
{
	while (cache->jobs.count)
		end_last_job(cache);
	vector_free(&cache->jobs);
	binary_cache_forget(cache);
}
