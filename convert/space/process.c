#include "convert/space/process.h"

#include "common/base/text.h"
#include "convert/read/mapping_names.h"
#include "convert/space/vm/vm_reader.h"

/* How long after its first run code may be reported. HotSpot's worst was a third of a second. */
#define LATE_LOAD_LIMIT 2000000000ULL

enum { CACHE_BITS = 15, CODE_NEIGHBOURHOOD = 1 << 24 };

struct place_cache {
	uint64_t last_generation;
	struct cached_place {
		uint64_t generation, address;
		struct place place;
	} entries[1 << CACHE_BITS];
};

struct place_cache *place_cache_new(void)
{
	return xcalloc(1, sizeof(struct place_cache));
}

/* A change that only adds code leaves the places in live code as they are. */
static void note_change(struct process *process, bool only_adds_code)
{
	process->generation = ++process->cache->last_generation;
	if (!only_adds_code)
		process->live_code_generation = ++process->cache->last_generation;
}

struct process *process_new(int32_t pid, uint64_t time, struct jit_files *files, struct place_cache *cache)
{
	struct process *process = xcalloc(1, sizeof(*process));
	*process = (struct process){.pid = pid, .born = time, .time = time, .files = files, .cache = cache};
	note_change(process, false);
	return process;
}

void process_free(struct process *process)
{
	if (!process)
		return;
	vector_each (marker, &process->markers)
		free(marker->path);
	vector_free(&process->markers);
	vector_free(&process->feeds);
	vector_free(&process->maps);
	range_map_free(&process->mappings);
	range_map_free(&process->live_code);
	path_list_free(&process->looked);
	free(process);
}

static void play_feeds(struct process *process)
{
	size_t removals = process->live_code.removals;
	process->next_change = UINT64_MAX;
	vector_each (feed, &process->feeds) {
		code_feed_advance(feed, process->time, &process->live_code);
		uint64_t due = code_feed_next_time(feed);
		process->next_change = MIN(process->next_change, due);
	}
	note_change(process, process->live_code.removals == removals && !process->has_ruby);
}

/* Without a journal, only libjvm's presence shows that a source's names are Java's. */
static void claim_sources_for_jvm(struct process *process)
{
	if (!process->has_jvm)
		return;
	vector_each (feed, &process->feeds)
		if (feed->source->runtime == RUNTIME_JIT)
			feed->source->runtime = RUNTIME_JVM;
	vector_each (map, &process->maps)
		(*map)->runtime = RUNTIME_JVM;
}

static void adopt(struct process *process, struct code_source *source, uint64_t marked)
{
	if (!source)
		return;
	vector_each (feed, &process->feeds) {
		if (feed->source != source)
			continue;
		/* It was found by its name before its marker came, and the marker's time may set its clock.
		 */
		if (marked && !feed->exact && !feed->shift)
			feed->shift =
				code_feed_start(source, process->files->origin, process->born, marked).shift;
		play_feeds(process);
		return;
	}

	if (source->is_map) {
		vector_push(&process->maps, source);
		*vector_last(&process->maps) = process->maps.items[0];
		process->maps.items[0] = source;
	}
	if (!source->is_map || source->map_times.count) {
		vector_push(&process->feeds,
		            code_feed_start(source, process->files->origin, process->born, marked));
	}
	claim_sources_for_jvm(process);
	play_feeds(process);
}

static void open_marked_dumps(struct process *process)
{
	vector_each (marker, &process->markers) {
		CLEANUP(path_list_free) struct path_list looked = {0};
		struct code_source *source = jit_files_marked_dump(process->files, process->pid, marker->path,
		                                                   process->time, &looked);
		adopt(process, source, marker->time);
		if (!source) {
			AUTO_FREE char *places = path_list_join(&looked);
			warnings_add(
				process->files->origin->warnings,
				"found no readable jitdump of process %d; looked for %s; --jit-dir names the folder that has it",
				process->pid, places);
			process->gave_up = true;
		}
		free(marker->path);
	}
	process->markers.count = 0;
}

static bool has_own_dump(const struct process *process, bool with_journal)
{
	vector_each (feed, &process->feeds)
		if (!feed->only_pid && !feed->source->is_map && (feed->source->journal || !with_journal))
			return true;
	return false;
}

static void search_for_sources(struct process *process)
{
	if (process->searched)
		return;
	process->searched = true;
	if (!has_own_dump(process, false))
		adopt(process, jit_files_unmarked_dump(process->files, process->pid, &process->looked), 0);
	/* Our agents' maps only repeat their dumps. */
	if (!has_own_dump(process, true))
		adopt(process, jit_files_map(process->files, process->pid, &process->looked), 0);
}

void process_advance(struct process *process, uint64_t time)
{
	process->time = MAX(process->time, time);
	if (process->markers.count)
		open_marked_dumps(process);
	if (process->time >= process->next_change)
		play_feeds(process);
}

struct process *process_fork(struct process *parent, int32_t pid, uint64_t time)
{
	struct process *child = process_new(pid, time, parent->files, parent->cache);
	process_advance(parent, time);
	if (parent->has_jit_memory)
		search_for_sources(parent);
	child->has_jit_memory = parent->has_jit_memory;
	child->has_jvm = parent->has_jvm;
	child->has_ruby = parent->has_ruby;
	range_map_copy(&child->mappings, &parent->mappings);
	range_map_copy(&child->live_code, &parent->live_code);
	vector_each (feed, &parent->feeds)
		vector_push(&child->feeds, code_feed_fork(feed, pid));
	vector_each (map, &parent->maps)
		vector_push(&child->maps, *map);
	return child;
}

void process_map(struct process *process, struct mapping *mapping, uint64_t size)
{
	range_map_overlay(&process->mappings,
	                  (struct range){mapping->start, range_end(mapping->start, size), mapping});
	process->has_jit_memory |= mapping->may_hold_jit_code;
	process->has_jvm |= mapping->module && text_equal(mapping->module->name, "libjvm.so");
	process->has_ruby |= mapping->module && is_ruby_file(mapping->module->name);
	claim_sources_for_jvm(process);
	note_change(process, false);
}

void process_note_marker(struct process *process, const char *path, uint64_t time)
{
	vector_push(&process->markers, (struct marker){xstrdup(path), time});
}

static const struct code_feed *find_feed(const struct process *process, const struct code_source *source)
{
	vector_each (feed, &process->feeds)
		if (feed->source == source)
			return feed;
	return NULL;
}

uint64_t process_source_time(const struct process *process, const struct code_source *source)
{
	const struct code_feed *feed = find_feed(process, source);
	return process->time - (feed ? feed->shift : 0);
}

enum runtime process_runtime(const struct process *process)
{
	if (process->vm)
		return process->vm->source.runtime;
	return process->feeds.count ? process->feeds.items->source->runtime : RUNTIME_NATIVE;
}

static bool claim(struct place *place, struct code_slot *slot, uint64_t offset, bool approximate)
{
	struct code *code = code_slot_code(slot);
	*place =
		(struct place){.code = code,
	                       .offset = offset,
	                       .mapped = true,
	                       .approximate = approximate || code->name_may_be_cut || code->source->is_guess};
	return true;
}

/* A file that was mapped after the code was loaded has replaced it. Anonymous memory has not: each mprotect
 * of JIT code is reported as a new mapping. */
static bool find_live_code(struct process *process, uint64_t address, const struct mapping *mapping,
                           struct place *place)
{
	const struct range *range = range_map_find(&process->live_code, address);
	if (!range)
		return false;
	struct code_slot *slot = range->owner;
	const struct code_feed *feed = find_feed(process, slot->source);
	if (mapping && !mapping->may_hold_jit_code &&
	    mapping->time > code_feed_time(feed, code_slot_entry(slot)->time) && module_file(mapping->module))
		return false;
	bool in_doubt = !feed->exact || process->time < code_slot_known_since(slot);
	uint64_t start =
		slot->source->runtime == RUNTIME_RUBY ? code_slot_entry(slot)->address : range->start;
	return claim(place, slot, address - start,
	             in_doubt && code_source_is_contested(slot->source, address));
}

/* HotSpot reports code a little after it starts to run, as a rule. For any other producer that is a guess. */
static bool find_late_code(struct process *process, uint64_t address, struct place *place)
{
	vector_each (feed, &process->feeds) {
		bool is_jvm = feed->source->runtime == RUNTIME_JVM;
		uint64_t soon = process->time + LATE_LOAD_LIMIT;
		struct code_slot *slot = code_feed_upcoming(feed, address, is_jvm ? UINT64_MAX : soon);
		if (!slot)
			continue;
		const struct jitdump_entry *entry = code_slot_entry(slot);
		bool sure = feed->exact && !feed->source->is_map
		                    ? is_jvm && code_feed_time(feed, entry->time) <= soon
		                    : !code_source_is_contested(feed->source, address);
		return claim(place, slot, address - entry->address, !sure);
	}
	return false;
}

static bool find_last_owner(struct code_source *source, uint64_t address, struct place *place)
{
	const struct range *range = code_source_last_owner(source, address);
	if (!range)
		return false;
	uint64_t offset = address - code_slot_code(range->owner)->address;
	/* Moved code is not where it was loaded, but its range starts with it. */
	if (offset >= code_slot_code(range->owner)->size)
		offset = address - range->start;
	return claim(place, range->owner, offset, code_source_is_contested(source, address));
}

/* Where times are of no help: in perf maps, in dumps of another clock, in memory that other processes fill.
 */
static bool find_untimed_code(struct process *process, uint64_t address, const struct mapping *mapping,
                              struct place *place)
{
	vector_each (feed, &process->feeds)
		if ((!feed->exact || (mapping && mapping->shared && !feed->source->journal)) &&
		    find_last_owner(feed->source, address, place))
			return true;
	vector_each (map, &process->maps)
		if (find_last_owner(*map, address, place))
			return true;
	return false;
}

/* True if there is a new source to try. */
static bool look_further(struct process *process, uint64_t address)
{
	if (process->gave_up || process->feeds.count || process->maps.count)
		return false;
	process->gave_up = true;
	struct warnings *warnings = process->files->origin->warnings;
	struct code_source *stray = jit_files_stray(process->files, address);
	if (stray) {
		warnings_add(
			warnings,
			"%s: taken for process %d's, by its addresses; the process seems to have run in a pid namespace",
			stray->path, process->pid);
		adopt(process, stray, 0);
		return true;
	}
	AUTO_FREE char *places = path_list_join(&process->looked);
	warnings_add(warnings, "process %d ran generated code, but has no jitdump or perf map; looked for %s",
	             process->pid, places);
	return false;
}

/* The record of a mapping may have been lost. This tells such an address from a broken callchain's garbage.
 */
static bool is_amid_code(const struct process *process, uint64_t address)
{
	return range_map_overlap(&process->live_code, address - MIN(address, CODE_NEIGHBOURHOOD), address);
}

static bool find_code(struct process *process, uint64_t address, const struct mapping *mapping,
                      struct place *place)
{
	return find_live_code(process, address, mapping, place) ||
	       ((mapping || is_amid_code(process, address)) && find_late_code(process, address, place)) ||
	       find_untimed_code(process, address, mapping, place);
}

static void locate(struct process *process, uint64_t address, struct cached_place *answer)
{
	const struct range *range = range_map_find(&process->mappings, address);
	const struct mapping *mapping = range ? range->owner : NULL;
	struct place *place = &answer->place;
	*answer = (struct cached_place){process->live_code_generation, address};
	if (find_live_code(process, address, mapping, place)) {
		/* A doubt about a perf map's line passes with time. */
		answer->generation = place->approximate ? 0 : answer->generation;
		return;
	}
	if (mapping)
		*place = (struct place){.module = mapping->module,
		                        .offset = address - mapping->start + mapping->file_offset,
		                        .mapped = true};
	if (mapping && process->vm) {
		place->code = vm_reader_find_code(process->vm, address, mapping->module, &place->offset);
		place->module = place->code ? NULL : place->module;
	} else if (!process->is_snapshot &&
	           (!mapping || mapping->may_hold_jit_code || !module_file(mapping->module))) {
		search_for_sources(process);
		if (!find_code(process, address, mapping, place) && mapping && !mapping->module &&
		    look_further(process, address))
			find_code(process, address, mapping, place);
	}
	answer->generation = process->generation;
}

static bool answers(const struct cached_place *cached, const struct process *process, uint64_t address)
{
	return cached->address == address && (cached->generation == process->generation ||
	                                      cached->generation == process->live_code_generation);
}

/* Two entries serve each hash, the newer first, so that two hot addresses do not keep displacing each other.
 */
struct place process_locate(struct process *process, uint64_t address)
{
	struct cached_place *pair = &process->cache->entries[hash_word(address) * 2 % (1 << CACHE_BITS)];
	if (answers(&pair[0], process, address))
		return pair[0].place;
	if (answers(&pair[1], process, address))
		return pair[1].place;
	pair[1] = pair[0];
	locate(process, address, &pair[0]);
	return pair[0].place;
}
