/* When and why an agent stopped while its program ran on. From then on, other code may have taken the place
 * of what its files describe. */
#pragma once

#include "common/base/warnings.h"
#include "convert/read/jit/record_scan.h"

struct journal_end {
	uint64_t time;
	uint32_t cause; /* enum journal_end_cause */
	uint32_t error; /* the errno of a failure */
};

bool journal_parse_end(const struct record *record, struct journal_end *end);
/* Its cause is JOURNAL_END_NONE if the journal tells of none. */
struct journal_end journal_read_end(const struct framed_file *journal);
void journal_end_warn(const struct journal_end *end, int32_t pid, struct warnings *warnings);
/* What would prevent it. */
const char *journal_end_advice(const struct journal_end *end);
/* Adds a warning for each journal in a recording's folder whose agent gave up. */
void journals_warn_of_ends(const char *folder, struct warnings *warnings);
