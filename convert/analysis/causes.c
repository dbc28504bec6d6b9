#include "convert/analysis/causes.h"

#include "convert/profile/frame_label.h"

enum { SAMPLES_OF_A_TREND = 3 };

/* Every wait ends in the C library, and a runtime's own code has
 * no path on disk. */
unsigned site_blame_rank(const struct profile *profile, uint32_t index)
{
	const struct site *site = &profile->sites.items[index];
	const struct function *function = &profile->functions.items[site->function];
	if (function->runtime == RUNTIME_NATIVE && !function->is_truncation)
		return !text_list_has_prefix_of(TEXT_LIST("libc.so", "libc-", "libpthread", "ld-musl"),
		                                profile_text(profile, function->module));
	if (!site->line || !runtime_is_managed(function->runtime))
		return 0;
	return *profile_text(profile, function->origin ?: site->file) == '/' ? 3 : 2;
}

static uint32_t find_blamed_site(const struct profile *profile, struct stack stack)
{
	const uint32_t *own = find_own_site(profile, stack);
	if (own)
		return *own;
	uint32_t best = stack.sites[0];
	for (size_t i = 1; i < stack.depth; i++)
		best = site_blame_rank(profile, stack.sites[i]) >= site_blame_rank(profile, best)
		               ? stack.sites[i]
		               : best;
	return best;
}

void causes_add(struct causes *causes, const struct profile *profile, uint32_t index,
                const struct sample_sum *sum)
{
	const struct entry *entry = &profile->entries.items[index];
	uint32_t blamed = find_blamed_site(profile, profile_stack(profile, entry->stack));
	const struct site *site = &profile->sites.items[blamed];
	uint64_t key = line_key(site);
	if (!int_map_get(&causes->by_line, key)) {
		vector_push(causes, (struct cause){index, blamed, .first_time = entry->first_time});
		int_map_set(&causes->by_line, key, causes->count);
	}
	struct cause *cause = &causes->items[int_map_get(&causes->by_line, key) - 1];
	if (sum->weight > cause->weight_of_entry) {
		cause->weight_of_entry = sum->weight;
		cause->entry = index;
		cause->site = blamed;
	}
	if (entry->longest_wait.length > cause->longest_wait.length) {
		cause->longest_wait = entry->longest_wait;
		cause->entry_of_longest_wait = index;
	}
	sum_add(&cause->sum, sum);
	cause->approximate += site->is_approximate * sum->weight;
	cause->first_time = MIN(cause->first_time, entry->first_time);
	cause->last_time = MAX(cause->last_time, entry->last_time);
	breakdown_add(&cause->breakdown, profile, entry, sum->weight);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;
	return COMPARE(b->is_growing, a->is_growing) ?: COMPARE(b->sum.weight, a->sum.weight) ?: COMPARE(a->site, b->site);
}

void causes_settle(struct causes *causes)
{
	int_map_free(&causes->by_line);
	vector_sort(causes, compare_causes);
	vector_each (cause, causes)
		breakdown_settle(&cause->breakdown);
}

/* It added objects for over a quarter of the recording, and has paused for less than half as long since. The
 * youngest are missing, as no collection has judged them. */
static bool cause_keeps_growing(const struct cause *cause, const struct profile *profile)
{
	uint64_t span = cause->last_time - cause->first_time;
	return cause->sum.samples >= SAMPLES_OF_A_TREND &&
	       span > (profile->last_time - profile->first_time) / 4 &&
	       profile->last_time - cause->last_time < span / 2;
}

struct causes causes_of_tally(const struct tally *tally, const struct profile *profile)
{
	struct causes causes = {0};
	vector_each (entry, &profile->entries)
		if (tally_has_entry(tally, profile, entry))
			causes_add(&causes, profile, entry - profile->entries.items, &entry->sum);
	vector_each (cause, &causes)
		cause->is_growing = tally->kind == EVENT_LIVE && cause_keeps_growing(cause, profile);
	causes_settle(&causes);
	return causes;
}

void causes_free(struct causes *causes)
{
	vector_each (cause, causes)
		vector_free(&cause->breakdown);
	vector_free(causes);
}
