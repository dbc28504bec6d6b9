/* Which of a source's code owns an address: as its entries are played, or whatever the time. */
#include "convert/space/code.h"

void code_source_apply(struct code_source *source, size_t index, struct range_map *live)
{
	const struct jitdump_entry *entry = &source->timeline->items[index];
	struct range range = source->ops->place(code_source_slot(source, index), live);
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
	return a == b || (source->ops->is_same_function && source->ops->is_same_function(a, b));
}

static void list_owners(struct code_source *source)
{
	while (source->owners_listed < source->entry_count) {
		struct code_slot *slot = code_source_slot(source, source->owners_listed++);
		struct range range = source->ops->place(slot, &source->last_owners);
		const struct range *old;
		for (uint64_t at = range.start;
		     (old = range_map_overlap(&source->last_owners, at, range.end)); at = old->end)
			if (!is_same_function(source, old->owner, range.owner))
				range_map_overlay(&source->contested,
				                  (struct range){MAX(old->start, range.start),
				                                 MIN(old->end, range.end), source});
		if (source->ops->is_partial_repeat &&
		    source->ops->is_partial_repeat(slot, &source->last_owners))
			continue;
		/* Keep what the new range does not cover: samples may date from when that was live. */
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
