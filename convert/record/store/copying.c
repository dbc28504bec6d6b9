#include "convert/record/store/copying.h"

#include <sys/sendfile.h>
#include <unistd.h>

bool copy_range(int from, int to, uint64_t offset, uint64_t size)
{
	off_t at = lseek(to, (off_t)offset, SEEK_SET);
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
