/* Which of a source's code owns an address: as its entries are played, or whatever the time. */
#include "common/base/text.h"
#include "convert/space/code.h"

/* Where an entry puts code, and which. */
static struct range placement(struct code_source *source, size_t index, const struct range_map *live)
{
	if (source->is_map) {
		const struct perf_map_entry *line = &source->map.entries.items[index];
		return (struct range){line->address, range_end(line->address, line->size),
		                      &source->slots[index]};
	}
	return jitdump_entry_range(&source->dump.entries.items[index], &source->slots[index], live);
}

void code_source_apply(struct code_source *source, size_t index, struct range_map *live)
{
	const struct jitdump_entry *entry = &source->dump.entries.items[index];
	struct range range = placement(source, index, live);
	/* Moved code keeps its old place too, until that is reused: frames point there until the collection
	 * ends. */
	if (entry->is_move && !range.owner)
		range_map_evict(live, entry->address, range_end(entry->address, entry->size));
	if (runtime_table[source->runtime]->loads_overlap)
		range_map_overlay(live, range);
	else
		range_map_replace(live, range);
}

static bool is_same_function(const struct code_source *source, const struct code_slot *a,
                             const struct code_slot *b)
{
	const struct perf_map_entry *lines = source->map.entries.items;
	return a == b ||
	       (source->is_map && text_equal(lines[a - source->slots].name, lines[b - source->slots].name));
}

/* A half-written line that starts like the name which its address has already is no new function. */
static bool repeats_owner_in_part(const struct code_source *source, size_t index)
{
	const struct perf_map_entry *lines = source->map.entries.items;
	const struct range *old = source->is_map && lines[index].looks_cut
	                                  ? range_map_find(&source->last_owners, lines[index].address)
	                                  : NULL;
	return old && text_after(lines[(const struct code_slot *)old->owner - source->slots].name,
	                         lines[index].name);
}

static void list_owners(struct code_source *source)
{
	if (source->owners_listed)
		return;
	source->owners_listed = true;
	for (size_t i = 0; i < source->slot_count; i++) {
		struct range range = placement(source, i, &source->last_owners);
		const struct range *old;
		for (uint64_t at = range.start;
		     (old = range_map_overlap(&source->last_owners, at, range.end)); at = old->end)
			if (!is_same_function(source, old->owner, range.owner))
				range_map_overlay(&source->contested,
				                  (struct range){MAX(old->start, range.start),
				                                 MIN(old->end, range.end), source});
		if (repeats_owner_in_part(source, i))
			continue;
		/* What the newcomer leaves uncovered had its owner at some time, and samples may date from
		 * then. */
		range_map_overlay(&source->last_owners, range);
	}
}

const struct range *code_source_last_owner(struct code_source *source, uint64_t address)
{
	list_owners(source);
	return range_map_find(&source->last_owners, address);
}

bool code_source_is_contested(struct code_source *source, uint64_t address)
{
	list_owners(source);
	return range_map_find(&source->contested, address);
}
