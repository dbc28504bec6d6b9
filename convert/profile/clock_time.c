#include "convert/profile/clock_time.h"

#include <ctype.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#define HOUR ((int64_t)(3600 * SECOND))
#define DAY (24 * HOUR)
/* In struct tm's terms. Later instants do not fit 64 bits. */
enum { FIRST_YEAR = 71, LAST_YEAR = 2200 - 1900 };

static const char *take_fraction(const char *at, uint32_t *nanoseconds)
{
	if (*at != '.' && *at != ',')
		return at;
	for (uint32_t place = SECOND / 10; isdigit((unsigned char)*++at); place /= 10)
		*nanoseconds += place * (*at - '0');
	return isdigit((unsigned char)at[-1]) ? at : NULL;
}

/* After a bare time of day, "-" starts the range's end and not a zone. */
static bool parse_time(struct clock_time *time, const char *text)
{
	const char *at = strptime(text, "%Y-%m-%d", &time->fields);
	time->is_given = *text;
	time->has_date = at && (*at == 'T' || *at == ' ') && time->fields.tm_year >= FIRST_YEAR &&
	                 time->fields.tm_year <= LAST_YEAR;
	at = strptime(time->has_date ? at + 1 : text, "%H:%M", &time->fields);
	if (at && *at == ':' && (at = strptime(at, ":%S", &time->fields)))
		at = take_fraction(at, &time->nanoseconds);
	time->has_zone = at && (*at == 'Z' || *at == '+' || (*at == '-' && time->has_date));
	at = time->has_zone ? strptime(at, "%z", &time->fields) : at;
	return !*text || (at && !*at);
}

unsigned clock_range_parse(struct clock_range *range, const char *text)
{
	unsigned ways = 0;
	for (const char *at = text; *at; at++) {
		const char *second = text_after(at, "..") ?: strchr("-/", *at) ? at + 1 : NULL;
		AUTO_FREE char *first = xmemdup(text, at - text);
		struct clock_range found = {0};
		if (second && parse_time(&found.from, first) && parse_time(&found.to, second) &&
		    clock_range_is_given(&found)) {
			*range = found;
			ways++;
		}
	}
	/* "2026-03-01T14:02-05:00" may as well be one time, in New York. */
	return ways + (ways && parse_time(&(struct clock_time){0}, text));
}

static struct tm calendar_at(int64_t instant, const struct clock_time *zone)
{
	struct tm fields;
	time_t seconds = instant / (int64_t)SECOND + (zone ? zone->fields.tm_gmtoff : 0);
	return *(zone ? gmtime_r : localtime_r)(&seconds, &fields);
}

/* Returns how many instants have these fields. Daylight saving time makes that 0 or 2 for an hour a year. */
static unsigned find_instant(struct tm fields, const struct clock_time *zone, int64_t *instant)
{
	unsigned count = 0;
	for (int is_summer = 0; is_summer < (zone ? 1 : 2); is_summer++) {
		struct tm normal = fields;
		normal.tm_isdst = is_summer;
		time_t seconds = zone ? timegm(&normal) - zone->fields.tm_gmtoff : mktime(&normal);
		bool exists = normal.tm_isdst == is_summer && normal.tm_hour == fields.tm_hour &&
		              normal.tm_mday == fields.tm_mday;
		*instant = exists || !is_summer ? seconds * (int64_t)SECOND : *instant;
		count += exists;
	}
	return count;
}

/* A time of day is the first such after `earliest`. A time without a zone has that of the range's other end.
 */
static struct error *place_time(const struct clock_time *time, const struct clock_time *other,
                                int64_t earliest, int64_t *instant)
{
	const struct clock_time *zone = time->has_zone ? time : other->has_zone ? other : NULL;
	struct tm fields = time->fields;
	unsigned count;
	int64_t day = earliest;
	do {
		struct tm date = time->has_date ? time->fields : calendar_at(day, zone);
		fields.tm_year = date.tm_year;
		fields.tm_mon = date.tm_mon;
		fields.tm_mday = date.tm_mday;
		count = find_instant(fields, zone, instant);
		*instant += time->nanoseconds;
		day += DAY / 2;
	} while (!time->has_date && *instant + (count > 1 ? HOUR : 0) < earliest);
	char text[32];
	strftime(text, sizeof(text), "%F %T", &fields);
	if (count > 1)
		return error_with_remedy(
			error_new(NULL, "%s is ambiguous, since the clocks were put back", text),
			"add the zone, as in 02:30+02:00");
	return count ? NULL : error_new(NULL, "there was no such time as %s", text);
}

struct error *clock_range_place(const struct clock_range *range, int64_t start, struct instants *instants)
{
	const struct clock_time *from = &range->from, *to = &range->to;
	struct error *error = NULL;
	*instants = (struct instants){0, INT64_MAX};
	int year = calendar_at(start, NULL).tm_year;
	if (year < FIRST_YEAR || year > LAST_YEAR)
		return error_with_remedy(
			error_new(NULL, "it does not say at what clock time it was recorded"),
			"give --time in seconds from its start");
	if (from->has_date)
		error = place_time(from, to, 0, &instants->from);
	if (!error && to->is_given)
		error = place_time(to, from, instants->from ?: start, &instants->to);
	/* A range may begin before the recording does. */
	if (!error && from->is_given && !from->has_date)
		error = place_time(from, to, to->is_given ? instants->to - DAY : start - HOUR,
		                   &instants->from);
	if (!error && (instants->to <= instants->from || (from->is_given && to->is_given && !from->has_date &&
	                                                  instants->to - instants->from > DAY / 2)))
		return error_with_remedy(error_new(NULL, "the range does not end after its start"),
		                         "a range of over 12 hours needs a date");
	return error;
}

struct error *clock_range_check_day(const struct clock_range *range, struct instants instants, int64_t end)
{
	if (range->from.has_date || range->to.has_date || end - DAY < (instants.from ?: instants.to))
		return NULL;
	return error_with_remedy(
		error_new(NULL, "the range is ambiguous, since the samples span that time on several days"),
		"add the date, as in 2026-03-01T14:02:10..14:02:30");
}

struct clock_text format_date_and_time(int64_t instant)
{
	struct clock_text clock = {""};
	struct tm fields = calendar_at(instant, NULL);
	strftime(clock.text, sizeof(clock.text), "%F %T %Z", &fields);
	return clock;
}

struct clock_text format_time_of_day(int64_t instant)
{
	struct clock_text clock;
	struct tm fields = calendar_at(instant, NULL);
	snprintf(clock.text, sizeof(clock.text), "%02d:%02d:%02d.%02d", fields.tm_hour, fields.tm_min,
	         fields.tm_sec, (int)((uint64_t)instant % SECOND / (SECOND / 100)));
	return clock;
}
