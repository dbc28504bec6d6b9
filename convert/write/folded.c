/* Folded stacks: one line for each distinct stack, root first, with its weight in whole samples. As
 * in other tools' output, allocations count bytes and waits microseconds, and so then does CPU time. */
#include "common/base/clock.h"
#include "convert/write/format.h"
#include "convert/write/labels.h"
#include "convert/write/numbers.h"

/* So that rounding moves no share by over a point, a few samples of unequal weight are counted as this many.
 */
enum { FEWEST_UNEVEN_SAMPLES = 100 };

struct folded {
	struct labels labels;
	struct intern_table stacks;  /* of labels */
	VECTOR(uint64_t) counts;     /* by stack; weights until all samples are in */
	VECTOR(struct event) events; /* by label */
	bool has_waits;
};

static void add(struct writing *writing, const struct sample *sample)
{
	struct folded *folded = writing->state;
	folded->labels.use = TEXT_FOLDED;
	labels_of_sample(&folded->labels, writing->table, sample);
	*vector_slot(&folded->events, *folded->labels.path.items) =
		events_find(writing->input->events, sample->event);
	folded->has_waits |= sample->wait != WAIT_NONE;
	uint32_t stack = intern(&folded->stacks, folded->labels.path.items,
	                        folded->labels.path.count * sizeof(uint32_t));
	*vector_slot(&folded->counts, stack) += sample_weight(sample);
}

static int compare_stacks(const void *left, const void *right, void *stacks)
{
	struct intern_key a = intern_key(stacks, *(const uint32_t *)left),
			  b = intern_key(stacks, *(const uint32_t *)right);
	return memcmp(a.bytes, b.bytes, MIN(a.size, b.size)) ?: COMPARE(a.size, b.size);
}

/* The event's weights, with as many "samples" as its counts are to add up to. */
static struct sample_sum scale_of(const struct folded *folded, uint32_t label)
{
	struct sample_sum all = folded->labels.sums.items[label];
	enum event_unit unit = all.has_periods ? folded->events.items[label].unit : UNIT_COUNT;
	if (unit == UNIT_BYTES)
		all.samples = all.weight;
	else if (unit == UNIT_NANOSECONDS && folded->has_waits)
		all.samples = (all.weight + MICROSECOND / 2) / MICROSECOND;
	else if (all.is_uneven)
		all.samples = MAX(all.samples, FEWEST_UNEVEN_SAMPLES);
	return all;
}

/* Rounding each stack alone would lose a function whose stacks are many and light. So the running total is
 * rounded, in the order of the flame graph, and each of its frames is off by less than one sample. */
static void round_to_samples(struct folded *folded)
{
	uint32_t count = intern_count(&folded->stacks);
	AUTO_FREE uint32_t *order = xcalloc(count + 1, sizeof(*order));
	AUTO_FREE uint64_t *totals = xcalloc(folded->labels.sums.count + 1, sizeof(*totals));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof(*order), compare_stacks, &folded->stacks);
	for (const uint32_t *stack = order; stack < order + count; stack++) {
		uint32_t event = *(const uint32_t *)intern_key(&folded->stacks, *stack).bytes;
		struct sample_sum all = scale_of(folded, event);
		uint64_t before = weight_in_whole_samples(totals[event], &all);
		totals[event] += folded->counts.items[*stack];
		folded->counts.items[*stack] = weight_in_whole_samples(totals[event], &all) - before;
	}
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
	round_to_samples(folded);
	for (uint32_t stack = 1; stack <= intern_count(&folded->stacks); stack++)
		write_stack(writing, stack);
	labels_free(&folded->labels);
	intern_free(&folded->stacks);
	vector_free(&folded->counts);
	vector_free(&folded->events);
}

const struct format folded_format = {
	.name = "folded",
	.extensions = {"folded", "collapsed"},
	.needs = {false, DETAIL_EMBEDDED},
	.plumbing = PLUMBING_FOLDED_IN_SIDE_STACKS,
	.state_size = sizeof(struct folded),
	.add = add,
	.finish = finish,
};
