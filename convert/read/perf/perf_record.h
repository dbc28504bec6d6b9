/* The records of a perf.data, and their fields. Parsed records borrow the record's bytes. */
#pragma once

#include "convert/read/mapped_region.h"
#include "convert/read/perf/perf_header.h"
#include "convert/read/task.h"

struct perf_record {
	uint32_t type;
	uint16_t misc;
	const uint8_t *bytes; /* from the record's header on, with any data that trails it */
	size_t size;
	bool swap;
	uint64_t time;                  /* 0 if it has none */
	const struct perf_event *event; /* NULL for the tool's own records */
};

/* A run of bytes in a record. */
struct perf_span {
	size_t start, end;
};

struct perf_sample {
	uint64_t ip, time, period, id, stream_id;
	int32_t pid, tid, cpu; /* -1 if not recorded */
	struct cursor callchain, raw;
	uint64_t register_abi; /* PERF_SAMPLE_REGS_ABI_NONE if there are no user registers */
	struct cursor registers, stack;
	/* Where these fields are, or would be. For writers that replace them. */
	size_t ip_at;
	struct perf_span callchain_span, user_state_span;
};

/* Fills in the record's event and time. */
void perf_record_identify(struct perf_record *record, const struct perf_header *header);

/* The part of a sample that is room for a stack copy which the stack did not fill. Empty for other
 * records. */
struct perf_span perf_record_unused(const struct perf_record *record);

/* False if the record is too short. A sample still has the fields that came before the fault. */
bool perf_parse_sample(const struct perf_record *record, struct perf_sample *sample);
bool perf_parse_mapping(const struct perf_record *record, struct mapped_region *mapping);
bool perf_parse_task(const struct perf_record *record, struct task *task);
/* The thread that a record other than a sample is about; -1 if it does not say. */
int32_t perf_record_tid(const struct perf_record *record);
/* The count in a LOST or LOST_SAMPLES record. */
uint64_t perf_parse_lost(const struct perf_record *record);

static inline unsigned perf_record_mode(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}
