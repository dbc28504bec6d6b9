#include "convert/record/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "convert/io/file.h"
#include "convert/space/kept_files.h"

static const char choose_another[] = "choose another folder with -o";

static bool is_empty_folder(const char *path)
{
	size_t entries = 0;
	DIR *folder = opendir(path);
	if (!folder)
		return false;
	while (readdir(folder))
		entries++;
	closedir(folder);
	return entries <= 2;
}

static struct error *set_aside(struct folder *folder, const char *path)
{
	AUTO_FREE char *old = realpath(path, NULL);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 && errno != ENOTDIR)
		return error_with_remedy(error_from_errno(path, "cannot use the folder"), choose_another);
	if (!old || !has_kept_files(path))
		return error_with_remedy(error_new(path, "it exists, and is not a recording"),
		                         choose_another);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_with_remedy(error_new(path, "another recorder is writing to it"),
		                         choose_another);
	struct stat status;
	for (unsigned number = 1; !folder->earlier || !lstat(folder->earlier, &status); number++) {
		free(folder->earlier);
		folder->earlier = xformat("%s.%u", old, number);
	}
	if (rename(old, folder->earlier) || mkdir(old, S_IRWXU))
		return error_with_remedy(error_from_errno(path, "cannot move the earlier recording aside"),
		                         choose_another);
	return NULL;
}

struct error *folder_create(struct folder *folder, const char *path)
{
	*folder = (struct folder){.fd = -1, .is_new = !mkdir(path, S_IRWXU)};
	if (!folder->is_new && errno != EEXIST)
		return error_from_errno(path, "cannot make the folder");
	struct stat status;
	if (!lstat(path, &status) && S_ISLNK(status.st_mode) && status.st_uid && status.st_uid != geteuid())
		return error_with_remedy(error_new(path, "the link is another user's"), choose_another);
	struct error *error = is_empty_folder(path) ? NULL : set_aside(folder, path);
	if (error)
		return error;
	folder->path = realpath(path, NULL);
	folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (folder->is_new ? O_NOFOLLOW : 0));
	folder->held_path = xformat("/proc/self/fd/%d/.", folder->fd);
	if (!folder->path || fstat(folder->fd, &status))
		return error_from_errno(path, "cannot use the folder");
	/* Its owner could swap what is in it for links, and so have us write elsewhere. */
	if (!folder->is_new && !folder->earlier && status.st_uid != geteuid())
		return error_with_remedy(error_new(path, "the folder is another user's"), choose_another);
	fchmod(folder->fd, S_IRWXU);
	flock(folder->fd, LOCK_EX | LOCK_NB);
	mkdirat(folder->fd, KEPT_FILES_FOLDER, S_IRWXU);
	mkdirat(folder->fd, KEPT_FILES_FOLDER "/.build-id", S_IRWXU);
	return NULL;
}

struct error *folder_create_inner(struct folder *inner, const struct folder *folder, const char *name)
{
	*inner = (struct folder){xformat("%s/%s", folder->path, name),
	                         .is_new = !mkdirat(folder->fd, name, S_IRWXU)};
	inner->fd = openat(folder->fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
	struct error *error = inner->fd < 0 ? error_from_errno(inner->path, "cannot make the folder") : NULL;
	inner->held_path = xformat("/proc/self/fd/%d/.", inner->fd);
	return error;
}

int folder_create_file(const struct folder *folder, const char *name)
{
	return openat(folder->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

bool folder_has_room(const struct folder *folder, uint64_t size)
{
	enum { ROOM_LEFT_FOR_SAMPLES = 16 << 20 };
	struct statvfs disk;
	if (fstatvfs(folder->fd, &disk) || !disk.f_blocks ||
	    disk.f_bavail * disk.f_frsize >= size + ROOM_LEFT_FOR_SAMPLES)
		return true;
	errno = ENOSPC;
	return false;
}

static int remove_content(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return place->level ? remove(path) : 0;
}

void folder_discard(struct folder *folder)
{
	enum { OPEN_FOLDERS = 8 };
	nftw(folder->held_path, remove_content, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	if (folder->earlier)
		rename(folder->earlier, folder->path);
	else if (folder->is_new)
		rmdir(folder->path);
}

void folder_close(struct folder *folder)
{
	close_indirect(&folder->fd);
	free(folder->path);
	free(folder->held_path);
	free(folder->earlier);
}
