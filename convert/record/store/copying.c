#include "convert/record/store/copying.h"

#include <sys/sendfile.h>
#include <unistd.h>

bool copy_range(int from, int to, uint64_t offset, uint64_t size)
{
	/* XFS and Btrfs share the blocks instead of copying them. It fails between two file systems. */
	off_t at = (off_t)offset, to_at = at;
	while ((uint64_t)at < offset + size &&
	       copy_file_range(from, &at, to, &to_at, offset + size - at, 0) > 0)
		continue;
	at = lseek(to, at, SEEK_SET);
	while (at >= 0 && (uint64_t)at < offset + size)
		if (sendfile(to, from, &at, offset + size - at) <= 0)
			return false;
	return at >= 0;
}

bool copy_with_holes(int from, int to, uint64_t size)
{
	for (off_t start, end = 0; (start = lseek(from, end, SEEK_DATA)) >= 0 && (uint64_t)start < size;) {
		end = lseek(from, start, SEEK_HOLE);
		if (end <= start ||
		    !copy_range(from, to, start, ((uint64_t)end < size ? (uint64_t)end : size) - start))
			return false;
	}
	return !ftruncate(to, (off_t)size);
}
