#include "convert/record/store/compaction.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/alloc.h"

enum { LARGEST_WRITE = 64 << 10 };

static bool write_out(int fd, struct buffer *records, uint64_t *offset)
{
	if (records->failed)
		alloc_fail();
	bool is_written =
		lseek(fd, (off_t)*offset, SEEK_SET) >= 0 && write_fully(fd, records->data, records->size);
	*offset += records->size;
	records->size = 0;
	return is_written;
}

bool compaction_run(struct compaction *compaction, struct framed_file *framed)
{
	AUTO_CLOSE int fd = open(framed->file.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	CLEANUP(buffer_free) struct buffer records = {0};
	struct framed_file scanned = *framed;
	struct record_scan scan = {&scanned, window_over_file(fd, compaction->start, compaction->end)};
	uint64_t written = compaction->start;
	bool is_written = fd >= 0;
	for (struct record record; is_written && record_scan_next(&scan, &record);) {
		if (!int_map_get(&compaction->kept, record.offset))
			continue;
		int_map_set(&compaction->kept, record.offset, written + records.size);
		record_put(&records, &record);
		if (compaction->amend && !records.failed)
			compaction->amend(compaction->context, &record,
			                  records.data + records.size - cursor_left(&record.body));
		if (records.size >= LARGEST_WRITE)
			is_written = write_out(fd, &records, &written);
	}
	window_free(&scan.window);
	if (!is_written || !write_out(fd, &records, &written))
		return false;
	framed->hole_start = written;
	framed->hole_end = compaction->end;
	/* On a file system without holes, the room stays taken. */
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)written,
	          (off_t)(compaction->end - written));
	return true;
}

uint64_t compaction_new_offset(const struct compaction *compaction, uint64_t offset)
{
	bool is_in_stretch = offset >= compaction->start && offset < compaction->end;
	return is_in_stretch ? int_map_get(&compaction->kept, offset) : offset;
}

void compaction_free(struct compaction *compaction)
{
	int_map_free(&compaction->kept);
}
