/* A perf map as a source of code. It has a timeline only if our recorder noted when its lines appeared. */
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/read/jit/map_times.h"
#include "convert/read/jit/perf_map.h"
#include "convert/space/code.h"

struct map_source {
	struct code_source source;
	struct perf_map map;
	struct map_times times;
	struct jitdump_entries timeline;
	uint64_t size, next_reading; /* while it may grow */
};

static const struct perf_map_entry *line_of(const struct code_source *source, size_t entry)
{
	return &((const struct map_source *)source)->map.entries.items[entry];
}

static const struct perf_map_entry *line_in(const struct code_slot *slot)
{
	return line_of(slot->source, slot->entry);
}

static void read_code(struct code *code, size_t entry)
{
	const struct perf_map_entry *line = line_of(code->source, entry);
	code->name = xstrdup(line->name);
	code->address = line->address;
	code->size = line->size;
	code->name_may_be_cut = line->looks_cut;
}

static struct range place(struct code_slot *slot, const struct range_map *live)
{
	const struct perf_map_entry *line = line_in(slot);
	return (struct range){line->address, range_end(line->address, line->size), slot};
}

static uint64_t known_since(const struct code_slot *slot)
{
	const struct map_times *times = &((const struct map_source *)slot->source)->times;
	return times->count ? map_times_find(times, line_in(slot)->offset)->by : 0;
}

static bool is_same_function(const struct code_slot *a, const struct code_slot *b)
{
	return text_equal(line_in(a)->name, line_in(b)->name);
}

static bool is_partial_repeat(const struct code_slot *slot, const struct range_map *owners)
{
	const struct perf_map_entry *line = line_in(slot);
	const struct range *old = line->looks_cut ? range_map_find(owners, line->address) : NULL;
	return old && text_after(line_in(old->owner)->name, line->name);
}

static void free_lines(struct code_source *source)
{
	struct map_source *own = (struct map_source *)source;
	perf_map_free(&own->map);
	vector_free(&own->times);
	vector_free(&own->timeline);
}

static void free_source(struct code_source *source)
{
	free_lines(source);
	free(source);
}

/* A line takes effect at the recorder's last look that did not see it. The code that it replaces died long
 * before then. */
static void make_timeline(struct map_source *own)
{
	own->timeline.count = 0;
	vector_each (line, &own->map.entries)
		vector_push(&own->timeline,
		            (struct jitdump_entry){.time = map_times_find(&own->times, line->offset)->after,
		                                   .address = line->address,
		                                   .size = MIN(line->size, INT32_MAX)});
	own->source.timeline = &own->timeline;
}

/* A line may turn out to go on, so the map is parsed anew. The larger it is, the less often that is done. */
static bool catch_up(struct code_source *source)
{
	enum { NANOSECONDS_PER_BYTE = 200 };
	struct map_source *own = (struct map_source *)source;
	struct stat status;
	struct perf_map map;
	if ((source->may_grow && clock_now() < own->next_reading) || stat(source->path, &status) ||
	    (uint64_t)status.st_size == own->size)
		return false;
	own->size = status.st_size;
	own->next_reading = clock_now() + own->size * NANOSECONDS_PER_BYTE;
	error_free(perf_map_read(&map, source->path));
	if (map.entries.count <= source->entry_count) {
		perf_map_free(&map);
		return false;
	}
	perf_map_free(&own->map);
	own->map = map;
	if (source->timeline) {
		error_free(map_times_read(&own->times, source->path));
		make_timeline(own);
	}
	code_source_add_entries(source, map.entries.count - source->entry_count);
	return true;
}

struct error *map_source_open(struct code_source **source, struct code_source shared)
{
	static const struct code_source_ops ops = {
		.has_only_names = true,
		.read_code = read_code,
		.place = place,
		.free = free_source,
		.known_since = known_since,
		.is_same_function = is_same_function,
		.is_partial_repeat = is_partial_repeat,
		.catch_up = catch_up,
		.retire = free_lines,
	};
	struct perf_map map;
	struct error *error = perf_map_read(&map, shared.path);
	if (error)
		return error;
	struct map_source *own = xcalloc(1, sizeof(*own));
	*own = (struct map_source){shared, map};
	own->source.ops = &ops;
	perf_map_warn(&map, shared.path, shared.warnings);
	warnings_add_error(shared.warnings, map_times_read(&own->times, shared.path));
	if (own->times.count)
		make_timeline(own);
	code_source_add_entries(&own->source, map.entries.count);
	*source = &own->source;
	return NULL;
}
