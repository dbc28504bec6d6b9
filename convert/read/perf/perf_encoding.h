/* The pieces of a perf.data, for all who write one. */
#pragma once

#include "convert/read/perf/perf_format.h"
#include "convert/read/perf/perf_header.h"

/* What the header of the file format says. */
struct perf_file_layout {
	uint64_t attr_size, attrs_offset, attrs_size, data_offset, data_size;
	uint64_t feature_bits[PERF_FEATURE_COUNT / 64];
};

/* Opens a record in `out`. Pass the result to perf_record_end, which pads it and sets its size. A record of
 * more than PERF_RECORD_SIZE_LIMIT is taken back, and the result is then false. */
size_t perf_record_begin(struct buffer *out, uint32_t type, uint16_t misc);
bool perf_record_end(struct buffer *out, size_t start);
/* Makes an event that has stack copies into one that has user callchains. */
void perf_describe_plain_callchains(struct perf_event_attr *attr);

void perf_put_section(struct buffer *out, uint64_t offset, uint64_t size);
/* The table of features and their contents, which must follow the records at once. Sets the layout's bits. */
void perf_put_features(struct buffer *tail, const struct perf_header *header,
                       struct perf_file_layout *layout);
void perf_put_file_header(struct buffer *out, const struct perf_file_layout *layout);
