/* Times as a clock on the wall or a log gives them, for lining a profile up with other evidence. A time
 * without a zone is local. Instants are nanoseconds since 1970. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "common/base/error.h"

struct clock_time {
	bool is_given, has_date, has_zone;
	struct tm fields; /* with tm_gmtoff for the zone */
	uint32_t nanoseconds;
};

/* A zeroed range has neither end. */
struct clock_range {
	struct clock_time from, to;
};

/* An end that is left out is 0 or INT64_MAX. */
struct instants {
	int64_t from, to;
};

static inline bool clock_range_is_given(const struct clock_range *range)
{
	return range->from.is_given || range->to.is_given;
}

/* Takes two times with "-", ".." or "/" between them, such as "14:02:10-14:02:30". Each is a time of day or
 * ISO 8601, and one may be left out. Returns the number of ways to read the text, of which only 1 will do. */
unsigned clock_range_parse(struct clock_range *range, const char *text);
/* Finds the instants that the range means in a recording that began at `start`, which is 0 if not known. */
struct error *clock_range_place(const struct clock_range *range, int64_t start, struct instants *instants);
/* An error if the range has no date, and so fits a recording that lasts until `end` twice. */
struct error *clock_range_check_day(const struct clock_range *range, struct instants instants, int64_t end);

struct clock_text {
	char text[64];
};

/* Such as "2026-03-01 14:02:10 CET". */
struct clock_text format_date_and_time(int64_t instant);
/* Such as "14:02:10.25". */
struct clock_text format_time_of_day(int64_t instant);
