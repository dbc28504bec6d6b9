/* What is at an address of a process now, and a cache of the answers. */
#include "convert/space/process.h"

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
void process_note_change(struct process *process, bool only_adds_code)
{
	process->generation = ++process->cache->last_generation;
	if (!only_adds_code)
		process->live_code_generation = ++process->cache->last_generation;
}

/* False if the code's source has ended, so that other code may be there by now. */
static bool claim(const struct process *process, struct place *place, struct code_slot *slot, uint64_t offset,
                  bool approximate)
{
	struct code *code = code_slot_code(slot);
	const struct code_feed *feed = process_find_feed(process, slot->source);
	enum feed_stage stage = feed ? feed->stage : FEED_WHOLE;
	if (stage >= FEED_ENDED && !code_is_permanent(code))
		return false;
	/* An interpreter's frames are named after methods, whose records may be among the lost. */
	if (stage == FEED_HAS_LOST_RECORDS)
		approximate |= !code_is_permanent(code) ||
		               (code->facts && code->facts->role == JOURNAL_CODE_INTERPRETER);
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
	const struct code_feed *feed = process_find_feed(process, slot->source);
	if (mapping && !mapping->may_hold_jit_code &&
	    mapping->time > code_feed_time(feed, code_slot_entry(slot)->time) && module_file(mapping->module))
		return false;
	bool in_doubt = !feed->exact || process->time < code_slot_known_since(slot);
	uint64_t start = runtime_table[slot->source->runtime]->loads_overlap ? code_slot_entry(slot)->address
	                                                                     : range->start;
	return claim(process, place, slot, address - start,
	             in_doubt && code_source_is_contested(slot->source, address));
}

/* Finds code that is reported after the sample. That is only a guess, unless its runtime usually does so. */
static bool find_late_code(struct process *process, uint64_t address, struct place *place)
{
	vector_each (feed, &process->feeds) {
		bool is_usual = runtime_table[feed->source->runtime]->reports_code_late;
		uint64_t soon = process->time + LATE_LOAD_LIMIT;
		struct code_slot *slot = code_feed_upcoming(feed, address, is_usual ? UINT64_MAX : soon);
		if (!slot || feed->stage >= FEED_ENDED)
			continue;
		const struct jitdump_entry *entry = code_slot_entry(slot);
		bool sure = feed->exact && !feed->source->ops->has_only_names
		                    ? is_usual && code_feed_time(feed, entry->time) <= soon
		                    : !code_source_is_contested(feed->source, address);
		return claim(process, place, slot, address - entry->address, !sure);
	}
	return false;
}

static bool find_last_owner(const struct process *process, struct code_source *source, uint64_t address,
                            struct place *place)
{
	const struct range *range = code_source_last_owner(source, address);
	if (!range)
		return false;
	uint64_t offset = address - code_slot_code(range->owner)->address;
	/* Moved code is not where it was loaded, but its range starts with it. */
	if (offset >= code_slot_code(range->owner)->size)
		offset = address - range->start;
	return claim(process, place, range->owner, offset, code_source_is_contested(source, address));
}

/* Where times are of no help: in perf maps, in dumps of another clock, in memory that other processes
 * fill. */
static bool find_untimed_code(struct process *process, uint64_t address, const struct mapping *mapping,
                              struct place *place)
{
	vector_each (feed, &process->feeds)
		if ((!feed->exact || (mapping && mapping->shared && !feed->source->journal)) &&
		    find_last_owner(process, feed->source, address, place))
			return true;
	vector_each (map, &process->maps)
		if (find_last_owner(process, *map, address, place))
			return true;
	return false;
}

/* The record of a mapping may have been lost. This tells such an address from a broken callchain's
 * garbage. */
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

/* Looks for code that was reported at another mapping of the same part of the file. */
static void find_builtin_in_other_view(struct process *process, struct place *place)
{
	if (!place->module || !runtime_table[process_runtime(process)]->maps_builtins_twice)
		return;
	for (const struct range *range = range_map_overlap(&process->mappings, 0, UINT64_MAX); range;
	     range = range_map_overlap(&process->mappings, range->end, UINT64_MAX)) {
		const struct mapping *view = range->owner;
		uint64_t address = view->start + (place->offset - view->file_offset);
		if (view->module == place->module && address >= range->start && address < range->end &&
		    find_live_code(process, address, view, place))
			return;
	}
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
		if (place->module && !module_file(place->module) && module_is_jit_memory(place->module))
			*place = (struct place){.mapped = true};
		process_search_for_sources(process);
		if (!find_code(process, address, mapping, place) && mapping && !place->module &&
		    process_look_further(process, address))
			find_code(process, address, mapping, place);
		if (place->mapped && !place->module && !place->code)
			process_note_unknown_code(process);
	} else {
		find_builtin_in_other_view(process, place);
	}
	bool may_be_reported = process->files->may_grow && place->mapped && !place->module && !place->code;
	process->unknown_lookups += may_be_reported;
	answer->generation = may_be_reported ? 0 : process->generation;
}

static bool answers(const struct cached_place *cached, const struct process *process, uint64_t address)
{
	return cached->address == address && (cached->generation == process->generation ||
	                                      cached->generation == process->live_code_generation);
}

/* Two entries serve each hash, the newer first, so that two hot addresses do not keep displacing each
 * other. */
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
