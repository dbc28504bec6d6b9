#include "agent/ruby/stack_labels.h"

#include "agent/core/labels.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

void stack_labels_add(struct stack_labels *labels, const struct cruby *vm, const struct cruby_frame *holder)
{
	if (labels->count < MOST_LABEL_HOLDERS)
		labels->lists[labels->count++] = cruby_last_local(vm, holder);
}

static void put_text(const struct cruby *vm, uint64_t string, struct buffer *text)
{
	size_t start = text->size;
	cruby_put_string(vm, string, text);
	text->size = MIN(text->size, start + LONGEST_LABEL_TEXT);
	buffer_put_u8(text, '\0');
}

/* Adding a set fails while another caller is at it, which may be the code that a signal has interrupted. Each
 * slot has the upper bits of a text's hash, and its set. */
static uint32_t find_set(const struct buffer *text)
{
	static _Atomic uint64_t known[MOST_LABEL_SETS];
	uint64_t hash = hash_bytes(text->data, text->size, 0), slot = known[hash % MOST_LABEL_SETS];
	uint32_t set = slot / MOST_LABEL_SETS == hash / MOST_LABEL_SETS ? slot % MOST_LABEL_SETS : 0;
	set = set ?: labels_add_from_handler((const char *)text->data, text->size);
	known[hash % MOST_LABEL_SETS] = hash - hash % MOST_LABEL_SETS + set;
	return set;
}

/* Inner labels come later, and so replace outer ones. */
uint32_t stack_labels_set(const struct stack_labels *labels, const struct cruby *vm, struct buffer *text)
{
	text->size = 0;
	for (size_t i = labels->count; i--;)
		for (uint64_t at = 0, string; at < 2 * (uint64_t)MOST_LABELS_IN_SET &&
		                              (string = cruby_element(vm, labels->lists[i], at));
		     at++)
			put_text(vm, string, text);
	return text->size && !text->failed ? find_set(text) : 0;
}
