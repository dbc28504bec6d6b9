/* A stored recording, read from start to end as records in time order. Each format has an opener below, and
 * begins its own struct with this one. Only one thread may use a source. */
#pragma once

#include "common/base/warnings.h"
#include "convert/io/file.h"
#include "convert/read/provenance.h"
#include "convert/source/records.h"

struct record_source;

struct record_source_ops {
	/* NULL at the end. The record is valid until the next call. A damaged tail ends the records, with a
	 * warning. */
	const struct source_record *(*next)(struct record_source *source);
	/* The bytes read so far, and in all; the total is 0 if it is not known. */
	void (*progress)(const struct record_source *source, uint64_t *done, uint64_t *total);
	void (*free)(struct record_source *source);
};

/* What the members point to belongs to the source. */
struct record_source {
	const struct record_source_ops *ops;
	const struct file *file; /* the first, if there are several */
	const char *folder;      /* where the recording is, for finding the files beside it */
	struct provenance *provenance;
	bool made_by_jitstack;
};

/* Opens a perf.data, a folder that has one, or a pipe for "-". Sets `*source` only if it succeeds. */
struct error *perf_source_open(struct record_source **source, const char *path, struct warnings *warnings);
