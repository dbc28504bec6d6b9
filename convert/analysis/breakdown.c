#include "convert/analysis/breakdown.h"

#include "common/base/text.h"

void breakdown_add(struct breakdown *breakdown, const struct profile *profile, const struct entry *entry,
                   uint64_t weight)
{
	bool is_time =
		profile_event(profile, profile->tracks.items[entry->track].event).unit == UNIT_NANOSECONDS;
	const char *name = profile_text(profile, entry->type);
	if (is_time)
		name = entry->wait ? wait_kind_names[entry->wait] : "running";
	vector_push(breakdown, (struct part){name, weight});
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct part *)left)->name, ((const struct part *)right)->name);
}

static int compare_weights(const void *left, const void *right)
{
	return COMPARE(((const struct part *)right)->weight, ((const struct part *)left)->weight)
	               ?: compare_names(left, right);
}

void breakdown_settle(struct breakdown *breakdown)
{
	size_t count = 0;
	vector_sort(breakdown, compare_names);
	vector_each (part, breakdown) {
		if (count && text_equal(breakdown->items[count - 1].name, part->name))
			breakdown->items[count - 1].weight += part->weight;
		else
			breakdown->items[count++] = *part;
	}
	breakdown->count = count;
	vector_sort(breakdown, compare_weights);
}
