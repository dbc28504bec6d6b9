/* A load stays while some process has its code, or has yet to play it. */
#include "convert/record/store/compaction.h"
#include "convert/record/store/sweep.h"

static void evict_unmapped_code(struct process *process, const struct census *census)
{
	for (const struct range *next = range_map_overlap(&process->live_code, 0, UINT64_MAX); next;) {
		struct range range = *next;
		if (census_lacks_code(census, &range))
			range_map_evict(&process->live_code, range.start, range.end);
		next = range_map_overlap(&process->live_code, range.end, UINT64_MAX);
	}
}

static void mark_live_code(const struct process *process, const struct code_source *source, bool *stays)
{
	range_map_each (range, &process->live_code) {
		const struct code_slot *slot = range->owner;
		if (slot->source == source)
			stays[slot->entry] = true;
	}
}

/* The last entry stays too, since the indexing goes on from it. */
static bool *mark_entries(const struct sweep *sweep, const struct int_map *held_code)
{
	const struct code_source *source = sweep->source;
	size_t played = MIN(process_find_feed(sweep->process, source)->next_entry, source->entry_count - 1);
	bool *stays = xcalloc(source->entry_count, sizeof(*stays));
	for (size_t i = 0; i < source->entry_count; i++) {
		uint32_t code = code_source_slot(source, i)->code;
		stays[i] = i >= played ||
		           (code && int_map_get(held_code, (uintptr_t)source->codes.items[code - 1]));
	}
	int_map_each (struct process, process, &sweep->space->processes)
		if (process_find_feed(process, source))
			mark_live_code(process, source, stays);
	return stays;
}

static uint64_t first_offset(const struct jitdump_entry *entry)
{
	return entry->is_move
	               ? entry->offset
	               : MIN(entry->lines_offset ?: entry->offset, entry->unwinding_offset ?: entry->offset);
}

/* The stretch starts at the first dead entry, which spares most of what has lived long a further copy. */
static void plan_compaction(struct compaction *compaction, const struct jitdump *dump, const bool *stays)
{
	compaction->end = MAX(first_offset(vector_last(&dump->entries)), dump->framed.hole_end);
	compaction->start = dump->framed.hole_start ?: compaction->end;
	vector_each (entry, &dump->entries) {
		if (!stays[entry - dump->entries.items]) {
			compaction->start = MIN(compaction->start, first_offset(entry));
			continue;
		}
		compaction_keep(compaction, entry->offset);
		if (!entry->is_move) {
			compaction_keep(compaction, entry->lines_offset);
			compaction_keep(compaction, entry->unwinding_offset);
		}
	}
}

static struct jitdump_entry moved_entry(struct jitdump_entry entry, const struct compaction *compaction)
{
	entry.offset = compaction_new_offset(compaction, entry.offset);
	if (!entry.is_move) {
		entry.lines_offset = compaction_new_offset(compaction, entry.lines_offset);
		entry.unwinding_offset = compaction_new_offset(compaction, entry.unwinding_offset);
	}
	return entry;
}

/* Slots are numbered as their entries are. So an entry's new slot is an old one, and stays where it is. */
static void renumber_in_process(struct process *process, const struct code_source *source,
                                const uint32_t *numbers)
{
	struct range_map renumbered = {0};
	range_map_each (range, &process->live_code) {
		struct code_slot *slot = range->owner;
		if (slot->source == source)
			slot = code_source_slot(source, numbers[slot->entry]);
		range_map_overlay(&renumbered, (struct range){range->start, range->end, slot});
	}
	range_map_free(&process->live_code);
	process->live_code = renumbered;
	vector_each (feed, &process->feeds)
		if (feed->source == source)
			feed->next_entry = numbers[feed->next_entry];
	process_note_change(process, false);
}

/* Code that has been read is freed unless it is held. It is read again if it is sampled again. */
static void pack_entries(struct code_source *source, const bool *stays, const struct int_map *held_code,
                         const struct compaction *compaction)
{
	struct jitdump_entry *entries = source->dump->entries.items;
	typeof(source->codes) held = {0};
	size_t count = 0;
	for (size_t i = 0; i < source->entry_count; i++) {
		uint32_t number = code_source_slot(source, i)->code;
		struct code *code = number ? source->codes.items[number - 1] : NULL;
		bool is_held = code && int_map_get(held_code, (uintptr_t)code);
		if (is_held)
			*vector_push(&held, code)->entry = moved_entry(entries[i], compaction);
		else
			code_free(code);
		if (!stays[i])
			continue;
		entries[count] = moved_entry(entries[i], compaction);
		code_source_slot(source, count++)->code = is_held ? held.count : 0;
	}
	vector_free(&source->codes);
	source->codes = held;
	source->dump->entries.count = count;
	code_source_keep_entries(source, count);
}

bool sweep_dump(const struct sweep *sweep)
{
	struct code_source *source = sweep->source;
	CLEANUP(compaction_free) struct compaction compaction = {0};
	CLEANUP(int_map_free) struct int_map held_code = {0};
	if (!source->entry_count)
		return true;
	vector_each (frame, sweep->held)
		int_map_set(&held_code, (uintptr_t)(*frame)->place.code, true);
	evict_unmapped_code(sweep->process, sweep->census);
	AUTO_FREE bool *stays = mark_entries(sweep, &held_code);
	plan_compaction(&compaction, source->dump, stays);
	if (!compaction_run(&compaction, &source->dump->framed))
		return false;
	AUTO_FREE uint32_t *numbers = xcalloc(source->entry_count + 1, sizeof(*numbers));
	for (size_t i = 0; i < source->entry_count; i++)
		numbers[i + 1] = numbers[i] + stays[i];
	int_map_each (struct process, process, &sweep->space->processes)
		if (process_find_feed(process, source))
			renumber_in_process(process, source, numbers);
	pack_entries(source, stays, &held_code, &compaction);
	return true;
}
