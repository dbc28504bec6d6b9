#include "convert/profile/selection.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/io/text_stream.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/thread_pool.h"
#include "convert/profile/weight.h"

enum { KERNEL_NAME_LENGTH = 15, REFUSED_SHOWN = 12 };
/* What is remembered of a frame or a string. */
enum { JUDGED = 1, INCLUDED = 2, EXCLUDED = 4 };

/* The kernel keeps only the start of a thread's name. */
static bool is_thread(const char *wanted, const char *name)
{
	AUTO_FREE char *pool = thread_pool_name(name);
	return text_equal(wanted, name) || text_equal(wanted, pool) || !fnmatch(wanted, name, 0) ||
	       (strlen(name) == KERNEL_NAME_LENGTH && text_after(wanted, name));
}

/* An event's name may go on with modifiers, as in "cycles:u" and "page-faults/period=1/". */
static bool is_event(const char *wanted, const char *name)
{
	const char *rest = text_after(name, wanted);
	return (rest && strchr(":/", *rest)) || !fnmatch(wanted, name, 0);
}

static bool is_listed(uint8_t *verdict, const struct name_list *list, const char *name,
                      bool (*matches)(const char *wanted, const char *name))
{
	for (size_t i = 0; !(*verdict & JUDGED) && i < list->count; i++)
		*verdict |= matches(list->items[i], name) ? INCLUDED : 0;
	*verdict |= JUDGED;
	return *verdict & INCLUDED;
}

static bool has_id(const struct wanted_ids *ids, int32_t wanted)
{
	vector_each (id, ids)
		if (*id == wanted)
			return true;
	return false;
}

static unsigned judge_frames(struct selection *selection, const struct sample *sample)
{
	const struct selection_options *options = selection->options;
	unsigned all = 0;
	vector_each (frame, &sample->frames) {
		uint8_t *verdict = vector_slot(&selection->by_frame, frame->id);
		if (!*verdict) {
			AUTO_FREE char *label =
				frame_label(selection->table, frame_table_get(selection->table, frame->id));
			*verdict = JUDGED | (patterns_match(&options->includes, label) ? INCLUDED : 0) |
			           (patterns_match(&options->excludes, label) ? EXCLUDED : 0);
		}
		all |= *verdict;
	}
	return all;
}

bool selection_wants_wall_time(const struct selection_options *options)
{
	vector_each (event, &options->events)
		if (text_equal(*event, WALL_EVENT))
			return true;
	return false;
}

static bool has_wanted_event(struct selection *selection, const struct sample *sample)
{
	const struct selection_options *options = selection->options;
	return is_listed(vector_slot(&selection->by_event, sample->event), &options->events,
	                 frame_table_text(selection->table, sample->event), is_event) ||
	       (selection_wants_wall_time(options) &&
	        event_is_wall_time(events_find(selection->events, sample->event).kind));
}

static uint64_t sample_end(const struct sample *sample)
{
	return sample->time + (sample->wait && sample->time ? sample->weight : 0);
}

static void place_clock_range(struct selection *selection)
{
	int64_t offset = selection->run->wall_clock_offset,
		start = offset && selection->first_time ? (int64_t)(selection->first_time + offset) : 0;
	selection->error = clock_range_place(&selection->options->clock, start, &selection->instants);
}

struct bounds {
	uint64_t from, to;
};

/* 0 if the instant is before the samples' clock began. */
static uint64_t on_sample_clock(const struct selection *selection, int64_t instant)
{
	__int128 time = (__int128)instant - selection->run->wall_clock_offset;
	return MAX(time, 0);
}

static struct bounds find_bounds(const struct selection *selection)
{
	const struct selection_options *options = selection->options;
	if (clock_range_is_given(&options->clock))
		return (struct bounds){on_sample_clock(selection, selection->instants.from),
		                       on_sample_clock(selection, selection->instants.to)};
	return (struct bounds){selection->first_time + options->from,
	                       options->to ? selection->first_time + options->to : UINT64_MAX};
}

struct time_range selection_time_range(const struct selection *selection)
{
	struct bounds bounds = find_bounds(selection);
	uint64_t end = MIN(bounds.to, selection->last_time),
		 start = MIN(MAX(bounds.from, selection->first_time), end);
	return (struct time_range){start, end - start};
}

static bool fit_into_range(const struct selection *selection, struct sample *sample)
{
	struct bounds bounds = find_bounds(selection);
	if (!sample->wait)
		return sample->time && sample->time >= bounds.from && sample->time < bounds.to;
	uint64_t start = MAX(sample->time, bounds.from), end = MIN(sample_end(sample), bounds.to);
	if (start >= end)
		return false;
	sample->time = start;
	sample->weight = end - start;
	return true;
}

static bool has_label(const struct selection *selection, const struct sample *sample, const char *wanted)
{
	vector_each (label, &sample->labels) {
		const char *rest = text_after(wanted, frame_table_text(selection->table, label->key)),
			   *value = frame_table_text(selection->table, label->value);
		if (rest && *rest == '=' && (text_equal(rest + 1, value) || !fnmatch(rest + 1, value, 0)))
			return true;
	}
	return false;
}

static bool has_wanted_labels(const struct selection *selection, const struct sample *sample)
{
	const struct name_list *wanted = &selection->options->labels;
	vector_each (label, wanted) {
		bool is_met = false;
		vector_each (choice, wanted)
			is_met = is_met || (!strncmp(*label, *choice, strcspn(*label, "=") + 1) &&
			                    has_label(selection, sample, *choice));
		if (!is_met)
			return false;
	}
	return true;
}

/* The first filter that the sample does not pass, or FILTER_COUNT. */
static enum filter judge(struct selection *selection, struct sample *sample)
{
	const struct selection_options *options = selection->options;
	if (options->pids.count && !has_id(&options->pids, sample->pid))
		return FILTER_PID;
	if ((options->threads.count || options->tids.count) && !has_id(&options->tids, sample->tid) &&
	    !is_listed(vector_slot(&selection->by_thread, sample->thread), &options->threads,
	               frame_table_text(selection->table, sample->thread), is_thread))
		return FILTER_THREAD;
	if (options->events.count && !has_wanted_event(selection, sample))
		return FILTER_EVENT;
	if (!has_wanted_labels(selection, sample))
		return FILTER_LABEL;
	if (selection_has_range(options) && !fit_into_range(selection, sample))
		return FILTER_TIME;
	if (sample->wait && options->waits && !(options->waits & 1U << sample->wait))
		return FILTER_WAIT;
	if (!options->includes.count && !options->excludes.count)
		return FILTER_COUNT;
	unsigned verdict = judge_frames(selection, sample);
	if (options->includes.count && !(verdict & INCLUDED))
		return FILTER_INCLUDE;
	return verdict & EXCLUDED ? FILTER_EXCLUDE : FILTER_COUNT;
}

/* They are needed only if no sample passes. */
static void note_refused(struct selection *selection, enum filter filter, const struct sample *sample)
{
	char pid[16] = "";
	if (filter >= FILTER_TIME || selection->kept ||
	    intern_count(&selection->refused[filter]) > REFUSED_SHOWN)
		return;
	if (filter == FILTER_LABEL) {
		vector_each (label, &sample->labels) {
			AUTO_FREE char *text =
				xformat("%s=%s", frame_table_text(selection->table, label->key),
			                frame_table_text(selection->table, label->value));
			if (intern_count(&selection->refused[filter]) <= REFUSED_SHOWN)
				intern_string(&selection->refused[filter], text);
		}
		return;
	}
	if (filter == FILTER_PID && sample->pid >= 0)
		snprintf(pid, sizeof(pid), "%d", sample->pid);
	uint32_t name = filter == FILTER_THREAD ? sample->thread : sample->event;
	intern_string(&selection->refused[filter],
	              filter == FILTER_PID ? pid : frame_table_text(selection->table, name));
}

bool selection_keeps(struct selection *selection, struct sample *sample)
{
	/* A wait is read when it ends, so it may have begun before the samples that were read first. */
	if (sample->time)
		selection->first_time = MIN(selection->first_time ?: sample->time, sample->time);
	selection->last_time = MAX(selection->last_time, sample_end(sample));
	if (clock_range_is_given(&selection->options->clock) && !selection->instants.to)
		place_clock_range(selection);
	enum filter filter = judge(selection, sample);
	if (filter == FILTER_COUNT && sample->wait == WAIT_IDLE && selection->options->hides_idle &&
	    !selection->options->waits) {
		selection->hidden_idle_time += sample->weight;
		return false;
	}
	if (filter == FILTER_COUNT) {
		selection->kept += sample->count;
		return true;
	}
	selection->left_out[filter] += sample->count;
	note_refused(selection, filter, sample);
	return false;
}

static void put_choices(FILE *out, const struct selection *selection, enum filter filter)
{
	if (filter == FILTER_TIME && selection->first_time) {
		fprintf(out, " (the samples span %.3f s",
		        (double)(selection->last_time - selection->first_time) / SECOND);
		if (selection->run->wall_clock_offset)
			fprintf(out, " from %s",
			        format_date_and_time(
					(int64_t)(selection->first_time + selection->run->wall_clock_offset))
			                .text);
		fputc(')', out);
		return;
	}
	uint32_t count = filter < FILTER_TIME ? intern_count(&selection->refused[filter]) : 0;
	fputs(count ? " (they are of " : " (the input does not say)", out);
	for (uint32_t id = 1; id <= count; id++)
		fprintf(out, "%s%s",
		        id > REFUSED_SHOWN ? "..." : intern_text(&selection->refused[filter], id),
		        id < count ? ", " : ")");
}

uint64_t selection_left_out(const struct selection *selection)
{
	uint64_t left_out = 0;
	for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
		left_out += selection->left_out[filter];
	return left_out;
}

static char *describe_filters(const struct selection *selection)
{
	static const char *const flags[FILTER_COUNT] = {"pid",  "thread", "event",   "label",
	                                                "time", "wait",   "include", "exclude"};
	uint64_t left_out = selection_left_out(selection);
	if (!left_out)
		return NULL;
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	fprintf(out, "the filters left out %" PRIu64 " of %" PRIu64 " samples", left_out,
	        left_out + selection->kept);
	const char *separator = ":";
	for (enum filter filter = 0; filter < FILTER_COUNT; filter++) {
		if (!selection->left_out[filter])
			continue;
		fprintf(out, "%s %" PRIu64 " by --%s", separator, selection->left_out[filter], flags[filter]);
		if (!selection->kept && filter <= FILTER_TIME)
			put_choices(out, selection, filter);
		separator = ",";
	}
	return text_stream_close(&text);
}

char *selection_describe(const struct selection *selection)
{
	AUTO_FREE char *filters = describe_filters(selection);
	if (!selection->hidden_idle_time)
		return filters ? xstrdup(filters) : NULL;
	return xformat("%s%s%s of idle waits are left out, unless --idle is given", filters ?: "",
	               filters ? "; " : "",
	               format_amount(selection->hidden_idle_time, UNIT_NANOSECONDS).text);
}

char *selection_finish(struct selection *selection)
{
	struct error *error = selection->error;
	selection->error = NULL;
	if (!error && selection->instants.to)
		error = clock_range_check_day(
			&selection->options->clock, selection->instants,
			(int64_t)(selection->last_time + selection->run->wall_clock_offset));
	if (error)
		return error_into_text(error);
	return selection->kept ? NULL : selection_describe(selection);
}

void selection_free(struct selection *selection)
{
	error_free(selection->error);
	for (size_t i = 0; i < ARRAY_SIZE(selection->refused); i++)
		intern_free(&selection->refused[i]);
	vector_free(&selection->by_frame);
	vector_free(&selection->by_thread);
	vector_free(&selection->by_event);
}

void selection_options_free(struct selection_options *options)
{
	vector_free(&options->pids);
	vector_free(&options->tids);
	vector_free(&options->threads);
	vector_free(&options->events);
	vector_free(&options->labels);
	patterns_free(&options->includes);
	patterns_free(&options->excludes);
}
