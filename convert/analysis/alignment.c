/* Functions with the same name, signature and file name form a group. Most groups have one function from each
 * side, but a file may have many anonymous functions or blocks. Those are told apart by their first lines,
 * unless the lines have moved: pairing them would then be a guess, so the group counts as one function. */
#include "convert/analysis/alignment.h"

#include "common/base/text.h"
#include "convert/symbol/names.h"
#include "convert/symbol/presentation.h"

/* A function with fewer samples may be missing from a side by chance. */
enum { TELLING_SAMPLES = 8 };

struct member {
	uint32_t group, function;
	uint64_t samples[2];
	const struct entry *stamp;
};

struct group {
	uint32_t function; /* that stands for all of it */
	uint32_t members[2];
	bool has_moved;
};

struct alignment {
	struct intern_table group_keys, member_keys;
	VECTOR(struct group) groups;
	VECTOR(struct member) members;
	VECTOR(uint32_t) member_of; /* by function */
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
	uint32_t member_key[] = {group, is_placed ? function->start_line : 0};
	uint32_t member = intern(&alignment->member_keys, member_key, sizeof(member_key));
	vector_slot(&alignment->groups, group)->function = index;
	*vector_slot(&alignment->members, member) = (struct member){group, index};
	vector_push(&alignment->member_of, member);
}

static struct member *member_of(struct alignment *alignment, uint32_t function)
{
	uint32_t member = *vector_slot(&alignment->member_of, function);
	return vector_slot(&alignment->members, member);
}

static void count_members(struct alignment *alignment, const struct profile *profile)
{
	vector_each (entry, &profile->entries) {
		struct stack stack = profile_stack(profile, entry->stack);
		for (size_t i = 0; i < stack.depth; i++) {
			uint32_t function = profile->sites.items[stack.sites[i]].function;
			struct member *member = member_of(alignment, function);
			if (member->stamp != entry)
				member->samples[profile->tracks.items[entry->track].side] +=
					entry->sum.samples;
			member->stamp = entry;
		}
	}
}

static void judge_groups(struct alignment *alignment)
{
	vector_each (member, &alignment->members) {
		struct group *group = &alignment->groups.items[member->group];
		for (size_t side = 0; side < 2; side++)
			group->members[side] += member->samples[side] != 0;
		/* One that is only on the later side may just have become slow. */
		group->has_moved |= member->samples[0] >= TELLING_SAMPLES && !member->samples[1];
	}
}

void align_functions(struct profile *profile)
{
	struct alignment alignment = {0};
	for (uint32_t function = 0; function < profile->functions.count; function++)
		join_group(&alignment, profile, function);
	count_members(&alignment, profile);
	judge_groups(&alignment);
	vector_each (site, &profile->sites) {
		const struct member *member = member_of(&alignment, site->function);
		const struct group *group = vector_slot(&alignment.groups, member->group);
		bool is_alone = group->members[0] <= 1 && group->members[1] <= 1;
		site->function = group->has_moved ? group->function : member->function;
		struct function *function = &profile->functions.items[site->function];
		if (group->has_moved && !is_alone) {
			function->label = function->name;
			function->start_line = 0;
		}
	}
	intern_free(&alignment.group_keys);
	intern_free(&alignment.member_keys);
	vector_free(&alignment.groups);
	vector_free(&alignment.members);
	vector_free(&alignment.member_of);
}
