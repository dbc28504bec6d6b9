/* Folded stacks: one line for each distinct stack, root first, with its count of samples. */
#include "convert/write/format.h"
#include "convert/write/labels.h"
#include "convert/write/numbers.h"

struct folded {
	struct labels labels;
	struct intern_table stacks; /* of labels */
	VECTOR(uint64_t) counts;
};

static void add(struct writing *writing, const struct sample *sample)
{
	struct folded *folded = writing->state;
	folded->labels.use = TEXT_FOLDED;
	labels_of_sample(&folded->labels, writing->table, sample);
	uint32_t stack = intern(&folded->stacks, folded->labels.path.items,
	                        folded->labels.path.count * sizeof(uint32_t));
	*vector_slot(&folded->counts, stack) += sample->count;
}

static void write_stack(struct writing *writing, uint32_t stack)
{
	const struct folded *folded = writing->state;
	struct intern_key key = intern_key(&folded->stacks, stack);
	const uint32_t *path = key.bytes;
	size_t count = key.size / sizeof(*path);
	/* Counts of different events must not add up, so then each event is a root. */
	for (size_t i = !folded->labels.has_several_events; i < count; i++) {
		struct intern_key label = intern_key(&folded->labels.texts, path[i]);
		buffer_put(&writing->text, label.bytes, label.size);
		buffer_put_u8(&writing->text, i + 1 < count ? ';' : ' ');
	}
	put_decimal(&writing->text, (int64_t)folded->counts.items[stack]);
	buffer_put_u8(&writing->text, '\n');
	output_drain(writing->output, &writing->text);
}

static void finish(struct writing *writing)
{
	struct folded *folded = writing->state;
	for (uint32_t stack = 1; stack <= intern_count(&folded->stacks); stack++)
		write_stack(writing, stack);
	labels_free(&folded->labels);
	intern_free(&folded->stacks);
	vector_free(&folded->counts);
}

const struct format folded_format = {
	.name = "folded",
	.extensions = {"folded", "collapsed"},
	.needs = {false, DETAIL_EMBEDDED},
	.plumbing = PLUMBING_FOLDED_IN_RUBY,
	.state_size = sizeof(struct folded),
	.add = add,
	.finish = finish,
};
