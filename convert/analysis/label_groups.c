#include "convert/analysis/label_groups.h"

static int compare_groups(const void *left, const void *right)
{
	const struct label_group *a = left, *b = right;
	for (size_t i = 0; i < MOST_TALLIES; i++)
		if (a->weights[i] != b->weights[i])
			return COMPARE(b->weights[i], a->weights[i]);
	return COMPARE(a->label.key, b->label.key) ?: COMPARE(a->label.value, b->label.value);
}

struct label_groups group_by_labels(const struct tallies *tallies, const struct profile *profile)
{
	CLEANUP(intern_free) struct intern_table known = {0};
	struct label_groups groups = {0};
	vector_each (entry, &profile->entries) {
		struct label_set labels = profile_labels(profile, entry);
		size_t tally = 0;
		while (tally < tallies->count && !tally_has_entry(&tallies->items[tally], profile, entry))
			tally++;
		for (size_t i = 0; tally < tallies->count && i < labels.count; i++) {
			uint32_t index = intern(&known, &labels.items[i], sizeof(labels.items[i])) - 1;
			struct label_group *group = vector_slot(&groups, index);
			group->label = labels.items[i];
			group->weights[tally] += entry->sum.weight;
			if (!tally)
				causes_add(&group->causes, profile, entry - profile->entries.items,
				           &entry->sum);
		}
	}
	vector_each (group, &groups)
		causes_settle(&group->causes);
	vector_sort(&groups, compare_groups);
	return groups;
}

void label_groups_free(struct label_groups *groups)
{
	vector_each (group, groups)
		causes_free(&group->causes);
	vector_free(groups);
}
