/* The inside of a source that reads a perf recording. It is for `inject`, which rewrites perf's own records;
 * everything else uses record_source.h. */
#pragma once

#include "convert/read/perf/perf_reader.h"
#include "convert/source/perf_translation.h"
#include "convert/source/record_source.h"
#include "convert/source/switch_waits.h"

struct perf_source {
	struct record_source source;
	struct perf_reader reader;
	struct perf_record record; /* the latest, as it is stored; empty for a wait that outlasts them all */
	struct perf_translator translator;
	struct switch_waits waits;
	bool is_at_end;
};

/* The source must come from perf_source_open. */
static inline struct perf_source *perf_source_of(struct record_source *source)
{
	return (struct perf_source *)source;
}
