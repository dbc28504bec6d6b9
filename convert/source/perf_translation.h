/* Turns perf's records into neutral ones, whether they come from a file or from the kernel's rings. A
 * translator starts zeroed but for its header, which must outlive it. It owns the events of its samples. */
#pragma once

#include "convert/read/perf/perf_record.h"
#include "convert/source/records.h"

struct perf_translator {
	const struct perf_header *header;
	struct int_map events; /* from each of perf's that has had a sample, to its translation */
	VECTOR(struct chain_entry) callchain;
	struct perf_sample fields; /* of the latest sample */
	struct source_record record;
	uint64_t latest_time;
};

/* The result is valid until the next call, and no longer than the bytes of `record`. */
const struct source_record *perf_translate(struct perf_translator *translator,
                                           const struct perf_record *record);
void perf_translator_free(struct perf_translator *translator);

/* NULL unless the event's samples have stack copies that can be unwound. */
const struct architecture *perf_unwound_architecture(const struct perf_header *header,
                                                     const struct perf_event *event);
