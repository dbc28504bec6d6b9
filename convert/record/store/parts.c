#include "convert/record/store/parts.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/io/file.h"
#include "convert/read/perf/perf_parts.h"
#include "convert/space/kept_files.h"
#include "convert/space/thread_names.h"

/* So up to a tenth more is kept than was asked for. */
enum { PARTS_OF_KEPT_TIME = 10 };

bool parts_is_due(const struct parts *parts, uint64_t time)
{
	return parts->kept_time && time > parts->start + MAX(parts->kept_time / PARTS_OF_KEPT_TIME, SECOND);
}

/* False if a reader has it. */
static bool delete_part(const struct parts *parts, unsigned number)
{
	AUTO_FREE char *name = part_name(number);
	CLEANUP(folder_close) struct folder part;
	error_free(folder_create_inner(&part, parts->folder, name));
	if (part.fd >= 0 && flock(part.fd, LOCK_EX | LOCK_NB))
		return false;
	unlinkat(part.fd, "perf.data", 0);
	folder_discard(&part);
	unlinkat(parts->folder->fd, name, AT_REMOVEDIR);
	return true;
}

void parts_begin_next(struct parts *parts, uint64_t time)
{
	if (parts->number) {
		vector_push(&parts->ended, (struct ended_part){parts->number, time});
		folder_close(&parts->current);
	}
	size_t kept = 0;
	vector_each (part, &parts->ended)
		if (time - part->time < parts->kept_time || !delete_part(parts, part->number))
			parts->ended.items[kept++] = *part;
	parts->ended.count = kept;
	parts->start = time;
	AUTO_FREE char *name = part_name(++parts->number);
	error_free(folder_create_inner(&parts->current, parts->folder, name));
	(void)!symlinkat("../" KEPT_FILES_FOLDER, parts->current.fd, KEPT_FILES_FOLDER);
	(void)!symlinkat("../" THREAD_IDS_FILE, parts->current.fd, THREAD_IDS_FILE);
}

void parts_free(struct parts *parts)
{
	if (parts->number)
		folder_close(&parts->current);
	vector_free(&parts->ended);
}
