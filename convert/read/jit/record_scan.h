/* The framing that jitdump and journal share: a header that starts with magic, version and size, then
 * records that start with kind, size and time. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "convert/io/file.h"
#include "convert/io/window.h"

enum { RECORD_SIZE_LIMIT = 256 << 20 };

struct framed_format {
	const char *name;
	uint32_t magic, least_header_size;
};

struct framed_file {
	struct file file;
	bool swap;
	uint32_t version, header_size, stated_header_size;
	uint32_t subject; /* the ELF machine in a jitdump, the runtime in a journal */
	uint32_t pad, pid;
	uint64_t time;
	/* Set by the caller while the producer may still append. A last record that is not whole is then no
	 * fault: the next scan takes it up again. */
	bool may_grow;
	/* How far the scans have got, and the latest time that they saw. */
	uint64_t scanned, latest_time;
	/* After a scan that met a cut or damaged record: the time from which records are lost, as near as is
	 * known. Else 0. */
	uint64_t lost_from;
	bool is_cut; /* rather than damaged, so there may never have been more records */
	/* A stretch between two records that the recorder has emptied, and that scans pass over. */
	uint64_t hole_start, hole_end;
};

struct record {
	uint32_t kind, size;
	uint64_t time, offset;
	struct cursor body;
};

enum scan_end { SCAN_CLEAN, SCAN_CUT, SCAN_DAMAGED };

struct record_scan {
	struct framed_file *source;
	struct window window;
	enum scan_end end;
};

bool framed_file_has_magic(const struct file *file, const struct framed_format *format);
struct error *framed_file_open(struct framed_file *framed, const char *path,
                               const struct framed_format *format);
/* Reads the record at an offset that a scan gave. Its body borrows from `storage`. */
bool framed_file_read(const struct framed_file *framed, uint64_t offset, struct buffer *storage,
                      struct record *record);
/* Appends a record in the host's byte order. */
void record_put(struct buffer *out, const struct record *record);

struct record_scan record_scan_start(struct framed_file *framed);
/* Scans the records that no earlier scan has given, up to the file's present size. */
struct record_scan record_scan_resume(struct framed_file *framed);
/* The record's body is valid until the next call. */
bool record_scan_next(struct record_scan *scan, struct record *record);
/* Frees the scan, and describes the tail that it could not read, if there is one and the file can
 * no longer grow. */
struct error *record_scan_finish(struct record_scan *scan);
