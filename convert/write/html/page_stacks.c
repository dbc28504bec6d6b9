#include "convert/write/html/page_stacks.h"

#include "common/base/sort.h"
#include "convert/profile/stack_tree.h"

struct traits {
	uint32_t wait, work, type, labels;
};

struct page_stack {
	uint32_t stack, traits;
};

struct sorted_entry {
	uint64_t key; /* its stack's place among the branches, and then its traits */
	uint32_t entry;
};

/* In the order of the branches, in which a stack shares most with the one before. */
void page_stacks_init(struct page_stacks *stacks, const struct profile *profile)
{
	*stacks = (struct page_stacks){profile,
	                               .of_entry = xcalloc(profile->entries.count + 1, sizeof(uint32_t))};
	AUTO_FREE struct branch *branches = list_branches(profile);
	AUTO_FREE uint64_t *places = xcalloc(intern_count(&profile->stacks) + 1, sizeof(*places));
	for (uint32_t i = 0; i < intern_count(&profile->stacks); i++)
		places[branches[i].index] = i;
	VECTOR(struct sorted_entry) sorted = {0};
	vector_each (entry, &profile->entries) {
		struct traits traits = {entry->wait, entry->work, entry->type, entry->labels};
		uint32_t index = intern(&stacks->traits, &traits, sizeof(traits)) - 1;
		vector_push(&sorted, (struct sorted_entry){places[entry->stack] << 32 | index,
		                                           entry - profile->entries.items});
	}
	vector_sort_by(&sorted, key);
	vector_each (item, &sorted) {
		if (item == sorted.items || item->key != item[-1].key)
			vector_push(&stacks->list,
			            (struct page_stack){profile->entries.items[item->entry].stack,
			                                (uint32_t)item->key});
		stacks->of_entry[item->entry] = stacks->list.count - 1;
	}
	vector_free(&sorted);
}

/* Each as its key and its value. */
static void put_labels(struct json_stream *json, struct label_set labels)
{
	json_open(json, "labels", '[');
	vector_each (label, &labels) {
		json_put_int(json, NULL, label->key);
		json_put_int(json, NULL, label->value);
	}
	json_close(json, ']');
}

void put_traits(struct json_stream *json, const struct page_stacks *stacks)
{
	json_open(json, "traits", '[');
	for (uint32_t id = 1; id <= intern_count(&stacks->traits); id++) {
		const struct traits *traits = intern_key(&stacks->traits, id).bytes;
		json_open(json, NULL, '{');
		json_put_text(json, "wait", wait_kind_names[traits->wait]);
		json_put_text(json, "work", traits->work == WORK_PROGRAM ? "" : work_names[traits->work]);
		json_put_int(json, "type", traits->type);
		put_labels(json, profile_labels(stacks->profile, &(struct entry){.labels = traits->labels}));
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* Each one's depth, how many sites it shares with the one before, and its traits; then the other sites of
 * each. */
void put_stacks(struct buffer *out, const struct page_stacks *stacks)
{
	CLEANUP(buffer_free) struct buffer sites = {0};
	struct stack last = {0};
	buffer_put_uleb(out, stacks->list.count);
	vector_each (item, &stacks->list) {
		struct stack stack = profile_stack(stacks->profile, item->stack);
		size_t shared = stacks_shared_depth(last, stack);
		buffer_put_uleb(out, stack.depth);
		buffer_put_uleb(out, shared);
		buffer_put_uleb(out, item->traits);
		for (size_t i = shared; i < stack.depth; i++)
			buffer_put_uleb(&sites, stack.sites[i]);
		last = stack;
	}
	out->failed |= sites.failed;
	buffer_put(out, sites.data, sites.size);
}

void page_stacks_free(struct page_stacks *stacks)
{
	intern_free(&stacks->traits);
	vector_free(&stacks->list);
	free(stacks->of_entry);
}
