#include "convert/record/copying.h"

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
