#include "convert/write/inject/shard_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/io/file.h"

static char *file_in(const char *folder, uint32_t number)
{
	return xformat("%s/jitted-%u.so", folder, number);
}

/* Removes our own files alone. If others remain, so does the folder. */
static void remove_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!fnmatch("jitted-[0-9]*.so", entry->d_name, 0))
			unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
	rmdir(path);
}

struct error *shard_folder_open(struct shard_folder *folder, const struct output *output)
{
	*folder = (struct shard_folder){.is_unique = !output->temporary_path};
	AUTO_FREE char *relative = folder->is_unique ? xstrdup(".") : path_folder(output->path);
	AUTO_FREE char *parent = realpath(relative, NULL);
	if (!parent)
		return error_from_errno(relative, "cannot use the folder");
	folder->path =
		xformat("%s/%s.jit", parent, folder->is_unique ? "perf.data" : path_last_part(output->path));
	char *working_path = xformat("%s-XXXXXX", folder->path);
	if (!mkdtemp(working_path)) {
		free(working_path);
		return error_from_errno(parent, "cannot make a folder for the ELF files");
	}
	folder->working_path = working_path;
	if (folder->is_unique) {
		free(folder->path);
		folder->path = xstrdup(working_path);
	}
	return NULL;
}

char *shard_folder_file(const struct shard_folder *folder, uint32_t number)
{
	return file_in(folder->path, number);
}

void shard_folder_write(struct shard_folder *folder, uint32_t number, const struct buffer *image)
{
	AUTO_FREE char *path = file_in(folder->working_path, number);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
	if ((fd < 0 || !write_fully(fd, image->data, image->size)) && !folder->error)
		folder->error = error_from_errno(path, "cannot write");
	if (fd >= 0)
		close(fd);
}

struct error *shard_folder_commit(struct shard_folder *folder)
{
	struct error *error = folder->error;
	folder->error = NULL;
	if (error)
		return error;
	if (!folder->is_unique)
		remove_folder(folder->path);
	bool was_empty = !rmdir(folder->working_path);
	if (!was_empty && rename(folder->working_path, folder->path))
		return error_from_errno(folder->path, "cannot replace the folder");
	free(folder->working_path);
	folder->working_path = NULL;
	return NULL;
}

void shard_folder_close(struct shard_folder *folder)
{
	if (folder->working_path)
		remove_folder(folder->working_path);
	error_free(folder->error);
	free(folder->working_path);
	free(folder->path);
	*folder = (struct shard_folder){0};
}
