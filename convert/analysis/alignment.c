/* Functions with the same name, signature and file name form a group. Most groups have one function from each
 * side, but a file may have many anonymous functions or blocks. Those are told apart by their first lines. If
 * an edit has moved the lines, they are paired in their order, in the way that shows the least change: so a
 * wrong pair cannot make unchanged code look slower. */
#include "convert/analysis/alignment.h"

#include <math.h>

#include "common/base/text.h"
#include "convert/symbol/names.h"
#include "convert/symbol/presentation.h"

/* A function with fewer samples may be missing from a side by chance. */
enum { TELLING_SAMPLES = 8 };
/* Pairing in order takes time and memory for each possible pair. A larger group counts as one function. */
enum { MOST_POSSIBLE_PAIRS = 1 << 22 };

struct member {
	uint32_t group, start_line, function;
	uint32_t earlier_function; /* what its frames on the earlier side become */
	uint64_t samples[2];
	uint64_t callers[2]; /* a bit for each group that calls it, modulo 64 */
	const struct entry *stamp;
};

struct member_list {
	struct member **items;
	size_t count, capacity;
};

struct alignment {
	struct profile *profile;
	struct intern_table group_keys, member_keys;
	VECTOR(struct member) members;
	VECTOR(uint32_t) member_of; /* by function */
	uint64_t samples[2];
};

/* Folded stacks have only names, and of an anonymous function its place. */
static void join_group(struct alignment *alignment, struct profile *profile, uint32_t index)
{
	const struct function *function = &profile->functions.items[index];
	bool is_anonymous = text_equal(profile_text(profile, function->name), ANONYMOUS_NAME);
	bool is_placed = is_anonymous || (!profile->lacks_runtimes &&
	                                  presentation_of(function->runtime)->identifies_functions_by_place);
	uint32_t group_key[] = {
		function->name ?: function->label, profile->lacks_runtimes ? 0 : function->signature,
		is_placed ? intern_string(&profile->strings,
	                                  path_last_part(profile_text(profile, function->file)))
			  : 0};
	uint32_t group = intern(&alignment->group_keys, group_key, sizeof(group_key));
	uint32_t start_line = is_placed ? function->start_line : 0, member_key[] = {group, start_line};
	uint32_t member = intern(&alignment->member_keys, member_key, sizeof(member_key)) - 1;
	*vector_slot(&alignment->members, member) = (struct member){group, start_line, index, index};
	vector_push(&alignment->member_of, member);
}

static struct member *member_of(struct alignment *alignment, uint32_t function)
{
	uint32_t member = *vector_slot(&alignment->member_of, function);
	return vector_slot(&alignment->members, member);
}

/* Callers with no line are builtins and stubs, which come and go with inlining. */
static void count_members(struct alignment *alignment, const struct entry *entry)
{
	const struct profile *profile = alignment->profile;
	struct stack stack = profile_stack(profile, entry->stack);
	uint32_t side = profile->tracks.items[entry->track].side, caller = 0;
	alignment->samples[side] += entry->sum.samples;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct site *site = &profile->sites.items[stack.sites[i]];
		struct member *member = member_of(alignment, site->function);
		if (member->stamp != entry)
			member->samples[side] += entry->sum.samples;
		member->stamp = entry;
		member->callers[side] |= UINT64_C(1) << caller % 64;
		caller = site->line && !profile->lacks_runtimes ? member->group : caller;
	}
}

/* The share that the two have in common, if they are one function. */
static float likeness(const struct alignment *alignment, const struct member *before,
                      const struct member *after)
{
	float earlier = (float)before->samples[0] / (float)alignment->samples[0],
	      later = (float)after->samples[1] / (float)alignment->samples[1];
	if (before == after) /* they start at the same line */
		return (earlier + later) / 2;
	return before->callers[0] & after->callers[1] ? MIN(earlier, later) : 0;
}

/* Its line may now be another function's. */
static void mark_as_gone(struct profile *profile, struct member *member)
{
	struct function copy = profile->functions.items[member->function];
	member->earlier_function = profile->functions.count;
	vector_push(&profile->functions, copy);
}

/* As for a longest common subsequence, best[i][j] is the likeness of the first i and the first j. */
static void pair_in_order(struct alignment *alignment, struct member_list before, struct member_list after)
{
	AUTO_FREE float *cells = xcalloc((before.count + 1) * (after.count + 1), sizeof(*cells));
	float(*best)[after.count + 1] = (void *)cells;
	for (size_t i = 0; i < before.count; i++)
		for (size_t j = 0; j < after.count; j++)
			best[i + 1][j + 1] =
				fmaxf(fmaxf(best[i][j + 1], best[i + 1][j]),
			              best[i][j] + likeness(alignment, before.items[i], after.items[j]));
	for (size_t i = before.count, j = after.count; i;) {
		if (best[i][j] == best[i - 1][j])
			mark_as_gone(alignment->profile, before.items[--i]);
		else if (best[i][j] == best[i][j - 1])
			j--;
		else
			before.items[--i]->earlier_function = after.items[--j]->function;
	}
}

static void merge_members(struct profile *profile, struct member_list group)
{
	uint32_t index = group.items[0]->function;
	struct function *function = &profile->functions.items[index];
	function->label = function->title = function->name;
	function->start_line = 0;
	vector_each (member, &group)
		(*member)->function = (*member)->earlier_function = index;
}

static void align_group(struct alignment *alignment, struct member_list group)
{
	CLEANUP(free_indirect) struct member_list before = {0}, after = {0};
	bool is_any_gone = false, is_any_new = false;
	vector_each (member, &group) {
		if ((*member)->samples[0])
			vector_push(&before, *member);
		if ((*member)->samples[1])
			vector_push(&after, *member);
		is_any_gone |= (*member)->samples[0] >= TELLING_SAMPLES && !(*member)->samples[1];
		is_any_new |= (*member)->samples[1] >= TELLING_SAMPLES && !(*member)->samples[0];
	}
	/* Either alone is a function that has become fast or slow, with the lines where they were. */
	if (!is_any_gone || !is_any_new)
		return;
	if (before.count * after.count > MOST_POSSIBLE_PAIRS)
		merge_members(alignment->profile, group);
	else
		pair_in_order(alignment, before, after);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;
	return COMPARE(a->group, b->group) ?: COMPARE(a->start_line, b->start_line);
}

static void align_groups(struct alignment *alignment)
{
	CLEANUP(free_indirect) struct member_list all = {0};
	vector_each (member, &alignment->members)
		vector_push(&all, member);
	vector_sort(&all, compare_members);
	for (size_t start = 0, end = 0; start < all.count; start = end) {
		while (end < all.count && all.items[end]->group == all.items[start]->group)
			end++;
		align_group(alignment, (struct member_list){all.items + start, end - start});
	}
}

/* A site that means another function on the earlier side gets a twin, which that side's stacks then have. */
static void repoint_sites(struct alignment *alignment)
{
	struct profile *profile = alignment->profile;
	AUTO_FREE uint32_t *earlier_site = xcalloc(profile->sites.count + 1, sizeof(*earlier_site));
	CLEANUP(free_indirect) VECTOR(uint32_t) path = {0};
	for (size_t i = 0, count = profile->sites.count; i < count; i++) {
		struct site twin = profile->sites.items[i];
		const struct member *member = member_of(alignment, twin.function);
		profile->sites.items[i].function = member->function;
		twin.function = member->earlier_function;
		earlier_site[i] = twin.function == member->function ? i : profile->sites.count;
		if (twin.function != member->function)
			vector_push(&profile->sites, twin);
	}
	vector_each (entry, &profile->entries) {
		if (profile->tracks.items[entry->track].side)
			continue;
		struct stack stack = profile_stack(profile, entry->stack);
		path.count = 0;
		for (size_t i = 0; i < stack.depth; i++)
			vector_push(&path, earlier_site[stack.sites[i]]);
		entry->stack = intern(&profile->stacks, path.items, path.count * sizeof(uint32_t)) - 1;
	}
}

void align_functions(struct profile *profile)
{
	struct alignment alignment = {profile};
	for (uint32_t function = 0; function < profile->functions.count; function++)
		join_group(&alignment, profile, function);
	vector_each (entry, &profile->entries)
		count_members(&alignment, entry);
	align_groups(&alignment);
	repoint_sites(&alignment);
	intern_free(&alignment.group_keys);
	intern_free(&alignment.member_keys);
	vector_free(&alignment.members);
	vector_free(&alignment.member_of);
}
