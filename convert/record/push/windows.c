#include "convert/record/push/windows.h"

#include <ctype.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "convert/profile/thread_pool.h"

/* Pyroscope takes 16,000 samples, 1,000 frames and 4 MiB. Each distinct set of a sample's labels makes a
 * series, of which a whole fleet may have 5,000. */
enum { MOST_ENTRIES = 15000, MOST_FRAMES = 999, LARGEST_PROFILE = 3 << 20 };
/* For each event. The later series have no type, and one value for each of the program's labels. */
enum { MOST_DETAILED_SERIES = 200, MOST_SERIES = 300, MOST_OWN_LABELS = 4 };
/* Upper bounds, in bytes. An entry may have a location of its own for each run of inlined frames. */
enum { SIZE_OF_ENTRY = 128, SIZE_OF_FRAME = 6, SIZE_OF_INLINED_FRAME = 48, SIZE_OF_SITE = 96 };

/* Pyroscope keeps one profile of a series for each millisecond, so the parts of a window start one apart. */
static void send_gathered(struct windows *windows, struct gathering *gathering, uint64_t end)
{
	struct profile *profile = &gathering->profile;
	const struct destination *destination = windows->outbox->destination;
	if (!profile->entries.count)
		return;
	if (windows->input)
		profile_end_input(profile, windows->input);
	uint64_t start = windows->start + gathering->parts++ * MILLISECOND;
	struct time_range when = {start + clock_read(CLOCK_REALTIME) - clock_now(),
	                          MAX(end, start + 1) - start};
	struct buffer body = {0};
	destination->protocol->encode(
		&body, &(struct parcel){profile, profile_event(profile, profile->tracks.items->event), when,
	                                &destination->labels});
	outbox_add(windows->outbox, body);
	profile_free(profile);
	*profile = (struct profile){.keeps_columns = true};
	gathering->size = 0;
}

static void end_window(struct windows *windows, uint64_t end)
{
	vector_each (gathering, &windows->gatherings) {
		send_gathered(windows, gathering, end);
		gathering->parts = 0;
	}
}

void windows_advance(struct windows *windows, uint64_t time)
{
	if (time < windows->start + windows->length)
		return;
	end_window(windows, windows->start + windows->length);
	windows->start = time - (time - windows->start) % windows->length;
}

static uint64_t hash_string(const struct windows *windows, uint32_t string, uint64_t seed)
{
	const char *text = frame_table_text(windows->input->table, string);
	return hash_bytes(text, strlen(text), seed);
}

static struct gathering *gathering_of(struct windows *windows, uint32_t name)
{
	uint64_t event = hash_string(windows, name, 0);
	vector_each (gathering, &windows->gatherings)
		if (gathering->event == event)
			return gathering;
	vector_push(&windows->gatherings, (struct gathering){event, .profile.keeps_columns = true});
	return vector_last(&windows->gatherings);
}

/* The servers' query languages take only letters, digits and "_" in a profile's type. */
static uint32_t plain_event(struct input *input, uint32_t event)
{
	AUTO_FREE char *name = xstrdup(frame_table_text(input->table, event));
	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	uint32_t plain = intern_string(&input->table->strings, name);
	events_add(input->events, plain, events_find(input->events, event).kind);
	return plain;
}

static bool has_room_for_series(struct windows *windows, const struct sample *sample, size_t most)
{
	struct int_map *series = &gathering_of(windows, sample->event)->series;
	uint64_t key = hash_string(windows, sample->thread, hash_string(windows, sample->type, sample->wait));
	vector_each (label, &sample->labels)
		key = hash_string(windows, label->key, hash_string(windows, label->value, key));
	if (series->count < most)
		int_map_set(series, key, true);
	return int_map_get(series, key);
}

/* A label that a server refused would cost the whole profile. */
static bool may_send(const struct windows *windows, const struct sample_label *label)
{
	static const char *const taken[] = {"thread", "thread.name", "event", "wait", "type", "bytes"};
	const char *key = frame_table_text(windows->input->table, label->key);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		if (text_equal(key, taken[i]))
			return false;
	return is_valid_label_key(key) &&
	       strlen(frame_table_text(windows->input->table, label->value)) <= LONGEST_LABEL_VALUE;
}

static void limit_labels(struct windows *windows, struct sample *sample)
{
	windows->labels.count = 0;
	vector_each (label, &sample->labels)
		if (windows->labels.count < MOST_OWN_LABELS && may_send(windows, label))
			vector_push(&windows->labels, *label);
	sample->labels.items = windows->labels.items;
	sample->labels.count = windows->labels.count;
	if (has_room_for_series(windows, sample, MOST_DETAILED_SERIES))
		return;
	sample->type = 0;
	vector_each (label, &sample->labels)
		label->value = intern_string(&windows->input->table->strings, "[other]");
	if (!has_room_for_series(windows, sample, MOST_SERIES))
		sample->labels.count = sample->thread = 0;
}

/* It shares the given sample's frames. */
static struct sample within_limits(struct windows *windows, struct sample sample)
{
	struct frame_table *table = windows->input->table;
	AUTO_FREE char *pool = thread_pool_name(frame_table_text(table, sample.thread));
	sample.pid = sample.tid = -1;
	sample.event = plain_event(windows->input, sample.event);
	sample.thread = intern_string(&table->strings, pool);
	limit_labels(windows, &sample);
	if (sample.frames.count > MOST_FRAMES) {
		sample.frames.count = MOST_FRAMES;
		sample.end = END_TRUNCATED;
	}
	return sample;
}

/* A function's name is also in its system name, and bytes that are not UTF-8 grow, but seldom both. */
static void add_and_measure(struct gathering *gathering, const struct input *input,
                            const struct sample *sample)
{
	struct profile *profile = &gathering->profile;
	size_t entries = profile->entries.count, sites = profile->sites.count;
	uint32_t strings = intern_count(&profile->strings);
	profile_add(profile, input, sample);
	gathering->size += (profile->sites.count - sites) * SIZE_OF_SITE;
	while (strings++ < intern_count(&profile->strings))
		gathering->size += 3 * intern_key(&profile->strings, strings).size;
	if (profile->entries.count == entries)
		return;
	gathering->size += SIZE_OF_ENTRY;
	vector_each (site, &profile->path)
		gathering->size += profile->sites.items[*site].kind == KIND_INLINED ? SIZE_OF_INLINED_FRAME
		                                                                    : SIZE_OF_FRAME;
}

void windows_add(struct windows *windows, const struct sample *sample)
{
	windows_advance(windows, sample->time);
	struct sample limited = within_limits(windows, *sample);
	struct gathering *gathering = gathering_of(windows, limited.event);
	add_and_measure(gathering, windows->input, &limited);
	if (gathering->size > LARGEST_PROFILE || gathering->profile.entries.count == MOST_ENTRIES)
		send_gathered(windows, gathering, windows->start + windows->length);
}

void windows_end_input(struct windows *windows)
{
	vector_each (gathering, &windows->gatherings)
		if (gathering->profile.entries.count)
			profile_end_input(&gathering->profile, windows->input);
	windows->input = NULL;
}

void windows_flush(struct windows *windows, uint64_t time)
{
	end_window(windows, MIN(time, windows->start + windows->length));
}

void windows_free(struct windows *windows)
{
	vector_each (gathering, &windows->gatherings)
		int_map_free(&gathering->series);
	vector_free(&windows->gatherings);
	vector_free(&windows->labels);
}
