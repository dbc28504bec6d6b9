#include "convert/record/agents/agent_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/cursor.h"
#include "common/base/text.h"
#include "convert/io/file.h"
#include "convert/read/proc.h"
#include "convert/record/store/copying.h"
#include "convert/space/runtime.h"

enum { SHARED_SIZE = DEEP_QUEUE_OFFSET + DEEP_QUEUE_SIZE };
_Static_assert(sizeof(struct spools) <= DEEP_QUEUE_OFFSET, "the queue follows the spools");

static bool add(struct agent_files *files, int fd)
{
	if (fd >= 0)
		files->open.fds[files->open.count++] = fd;
	return fd >= 0;
}

/* The seal keeps an agent from shrinking the memory, where our mapping would then fault. */
static bool add_spools(struct agent_files *files)
{
	int fd = memfd_create("jitstack-spools", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (!add(files, fd))
		return false;
	/* The queue may be over our limit on the size of files. */
	files->has_queue = !ftruncate(fd, SHARED_SIZE);
	if ((!files->has_queue && ftruncate(fd, sizeof(struct spools))) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return false;
	void *spools = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	files->spools = spools == MAP_FAILED ? NULL : spools;
	return files->spools;
}

static bool generates_no_code(int32_t pid)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(pid);
	vector_each (mapping, &mappings)
		if (mapping->executable &&
		    runtime_table[runtime_of_module(path_last_part(mapping->path))]->generates_no_code)
			return true;
	return false;
}

/* After an exec, or when a pid comes round again, the plain name is taken. */
bool agent_files_create(struct agent_files *files, const struct folder *folder, int32_t pid)
{
	bool leaves_plain_name = generates_no_code(pid);
	for (unsigned number = 1 + leaves_plain_name; !files->open.count; number++) {
		AUTO_FREE char *stem =
			number > 1 ? xformat("jit-%d.%u", pid, number) : xformat("jit-%d", pid);
		agent_files_close(files);
		files->folder = folder;
		files->leaves_plain_name = leaves_plain_name;
		files->dump_name = xformat("%s.dump", stem);
		files->journal_name = xformat("%s.journal", stem);
		if (!add(files, folder_create_file(folder, files->dump_name)) && errno != EEXIST)
			return false;
	}
	const int *fds = files->open.fds;
	return add(files, folder_create_file(folder, files->journal_name)) && add_spools(files) &&
	       !fcntl(fds[CONTROL_DUMP], F_SETFL, O_APPEND) &&
	       !fcntl(fds[CONTROL_JOURNAL], F_SETFL, O_APPEND);
}

/* The kernel copies into no file that is open for appending. */
static bool fill(int file, int early)
{
	struct stat status;
	return !fstat(early, &status) && S_ISREG(status.st_mode) && !fcntl(file, F_SETFL, 0) &&
	       !ftruncate(file, 0) && copy_with_holes(early, file, status.st_size) &&
	       !fcntl(file, F_SETFL, O_APPEND);
}

bool agent_files_fill(struct agent_files *files, const struct control_files *early)
{
	return early->count > CONTROL_JOURNAL &&
	       fill(files->open.fds[CONTROL_DUMP], early->fds[CONTROL_DUMP]) &&
	       fill(files->open.fds[CONTROL_JOURNAL], early->fds[CONTROL_JOURNAL]);
}

static uint64_t first_time_in(const struct spool *spool)
{
	struct cursor record = cursor_over(spool->bytes, MIN(spool->size, SPOOL_CAPACITY), false);
	cursor_take(&record, 2 * sizeof(uint32_t)); /* its kind and size */
	uint64_t time = cursor_u64(&record);
	return record.failed ? UINT64_MAX : time;
}

uint64_t agent_files_oldest_spooled(const struct agent_files *files)
{
	if (!files->spools)
		return UINT64_MAX;
	uint64_t dump = first_time_in(&files->spools->dump), journal = first_time_in(&files->spools->journal);
	return MIN(dump, journal);
}

void agent_files_remove(struct agent_files *files)
{
	unlinkat(files->folder->fd, files->dump_name, 0);
	unlinkat(files->folder->fd, files->journal_name, 0);
	agent_files_close(files);
}

static void write_out(const struct agent_files *files, const struct spool *spool, const char *name)
{
	uint32_t size = spool->size;
	AUTO_CLOSE int fd =
		size ? openat(files->folder->fd, name, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC) : -1;
	if (fd >= 0)
		write_fully(fd, spool->bytes, MIN(size, SPOOL_CAPACITY));
}

void agent_files_close(struct agent_files *files)
{
	if (files->spools) {
		write_out(files, &files->spools->dump, files->dump_name);
		write_out(files, &files->spools->journal, files->journal_name);
		munmap(files->spools, SHARED_SIZE);
	}
	control_files_close(&files->open);
	free(files->dump_name);
	free(files->journal_name);
	*files = (struct agent_files){0};
}
