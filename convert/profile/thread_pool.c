#include "convert/profile/thread_pool.h"

#include <ctype.h>
#include <string.h>

#include "common/base/alloc.h"

char *thread_pool_name(const char *thread)
{
	const char *end = strchr(thread, '\0');
	while (end > thread && strchr(")]>", end[-1]))
		end--;
	const char *number = end;
	while (number > thread && isdigit((unsigned char)number[-1]))
		number--;
	if (number == end || number == thread)
		return xstrdup(thread);
	return xformat("%.*s*%s", (int)(number - thread), thread, end);
}
