/* What a perf.data says of itself: its events and its header features. A file has them in sections, and a
 * pipe sends them as records; both end up here. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "common/base/int_map.h"
#include "common/base/vector.h"
#include "common/base/warnings.h"
#include "convert/io/file.h"
#include "convert/read/perf/perf_format.h"
#include "convert/read/provenance.h"

struct perf_event {
	char *name;
	uint32_t type;
	uint64_t config, period_or_frequency, sample_type, read_format, branch_sample_type, user_registers;
	uint32_t stack_copy_size;
	bool by_frequency, sample_id_all, monotonic_clock, defers_callchains, has_switch_records;
	struct buffer attr; /* as stored */
	VECTOR(uint64_t) ids;
};

/* Of a struct perf_event, or of the kernel's perf_event_attr. */
#define perf_event_is_cpu_time(event) \
	((event)->type == PERF_TYPE_SOFTWARE && (event)->config <= PERF_COUNT_SW_TASK_CLOCK)

struct perf_header {
	bool swap;
	VECTOR(struct perf_event *) events;
	struct int_map events_by_id;
	struct perf_feature {
		bool present;
		struct buffer bytes;
	} features[PERF_FEATURE_COUNT];
	struct provenance provenance; /* kept up to date as events and features arrive */
};

/* Where a file's records are. */
struct perf_data_section {
	uint64_t start, end;
	bool unfinished; /* perf never wrote its size */
};

/* `swap` must be set. A file whose features are cut off loses only those. */
struct error *perf_header_read_file(struct perf_header *header, const struct file *file,
                                    struct perf_data_section *data, struct warnings *warnings);
/* Learns what a tool record tells. True if the record is wholly part of the header, as a pipe's are. */
bool perf_header_absorb(struct perf_header *header, uint32_t type, struct cursor record);
void perf_header_free(struct perf_header *header);

/* Does nothing for NULL, or for an empty name. */
void perf_event_rename(struct perf_event *event, const char *name);

/* A feature that is one string; "" if it is absent. Valid while the header is. */
const char *perf_header_text(const struct perf_header *header, int feature);
