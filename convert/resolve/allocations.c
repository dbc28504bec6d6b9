#include "convert/resolve/allocations.h"

static bool is_known(struct journalled_object object)
{
	return object.fate || object.is_merged || *object.type;
}

/* `objects` is NULL if the journal of the sample's own part will do. */
static struct journalled_object find_object(struct objects_in_parts *objects, const struct process *process,
                                            uint64_t id)
{
	/* An agent that begins anew has new files, and goes on to new ids. */
	vector_each (feed, &process->feeds) {
		const struct journal *journal = feed->source->journal;
		if (!journal || feed->only_pid)
			continue;
		struct journalled_object object = object_index_find(&journal->objects, id);
		if (objects) {
			struct journalled_object in_all =
				object_index_find(objects_in_parts_find(objects, journal), id);
			object = is_known(in_all) ? in_all : object;
		}
		if (is_known(object))
			return object;
	}
	return (struct journalled_object){""};
}

static bool is_allocator(const char *name)
{
	for (size_t id = 0; id < RUNTIME_COUNT; id++)
		if (runtime_table[id]->is_allocator && runtime_table[id]->is_allocator(name))
			return true;
	return false;
}

/* The stack was taken in the agent, which the VM had called from its allocator. Neither tells the user
 * anything. */
static void drop_sampling_frames(struct sample *sample, const struct frame_table *table)
{
	uint32_t agent = frame_table_get(table, sample->frames.items->id)->module;
	size_t count = 0;
	for (; count < sample->frames.count; count++) {
		const struct frame *frame = frame_table_get(table, sample->frames.items[count].id);
		bool is_vm = runtime_of_module(frame_table_text(table, frame->module)) != RUNTIME_NATIVE;
		if ((frame->runtime != RUNTIME_NATIVE || (frame->module != agent && !is_vm)) &&
		    !is_allocator(frame_table_text(table, frame->name)))
			break;
	}
	if (count == sample->frames.count)
		return;
	sample->frames.count -= count;
	memmove(sample->frames.items, sample->frames.items + count,
	        sample->frames.count * sizeof(*sample->frames.items));
}

static bool has_managed_line(const struct frame *frame)
{
	return frame->line && frame->runtime != RUNTIME_NATIVE;
}

/* The innermost managed frame that has a line, or else the top one. */
static struct sample_frame *allocating_frame(const struct sample *sample, const struct frame_table *table)
{
	vector_each (item, &sample->frames)
		if (has_managed_line(frame_table_get(table, item->id)))
			return item;
	return sample->frames.items;
}

/* A hash of the lines of the innermost `depth` managed frames. Tiers and inlining make no difference to it.
 */
static uint64_t site_key(const struct sample *sample, const struct frame_table *table, size_t depth)
{
	uint64_t key = depth;
	for (size_t i = 0; depth && i < sample->frames.count; i++) {
		const struct frame *frame = frame_table_get(table, sample->frames.items[i].id);
		if (!has_managed_line(frame))
			continue;
		key = hash_bytes((uint32_t[]){frame->name, frame->file, frame->line}, 3 * sizeof(uint32_t),
		                 key);
		depth--;
	}
	return key;
}

/* Samples come in the order of their allocation. A promoted object that no full collection has judged is
 * younger than all that have been, so the verdicts are complete by now. The innermost line is often a
 * library's that many share, so those on its callers too go first. */
static bool stays_alive(struct line_verdicts *verdicts, const struct sample *sample,
                        const struct frame_table *table, enum journal_object_fate fate,
                        struct warnings *warnings)
{
	static const size_t depths[] = {8, 1};
	for (size_t i = 0; fate && i < ARRAY_SIZE(depths); i++) {
		uint64_t site = site_key(sample, table, depths[i]);
		uint64_t survived = int_map_get(&verdicts->survived, site),
			 freed = int_map_get(&verdicts->freed, site);
		if (fate == JOURNAL_OBJECT_SURVIVED)
			int_map_set(&verdicts->survived, site, survived + 1);
		else if (fate == JOURNAL_OBJECT_FREED)
			int_map_set(&verdicts->freed, site, freed + 1);
		else if (survived || freed)
			return survived >= freed;
	}
	if (fate == JOURNAL_OBJECT_PROMOTED)
		warnings_add(warnings,
		             "some live objects have outlived young collections only, and may be garbage; "
		             "a recording that spans a full collection tells");
	return fate == JOURNAL_OBJECT_SURVIVED || fate == JOURNAL_OBJECT_PROMOTED;
}

bool allocation_complete(struct line_verdicts *verdicts, const struct process *process,
                         const struct raw_sample *raw, struct sample *sample, struct frame_table *table)
{
	struct cursor fields = raw->fields;
	uint64_t id = cursor_u64(&fields);
	sample->objects = (double)cursor_u64(&fields) / ALLOCATION_PARTS_OF_OBJECT;
	const char *type = cursor_string(&fields);
	bool awaits_news = raw->event->kind == EVENT_LIVE || !*type;
	struct journalled_object object = find_object(awaits_news ? &verdicts->objects : NULL, process, id);
	sample->type = intern_string(&table->strings, *object.type ? object.type : type);
	if (!sample->frames.count)
		return raw->event->kind != EVENT_LIVE;
	drop_sampling_frames(sample, table);
	struct sample_frame *top = allocating_frame(sample, table);
	if (object.is_merged)
		top->id = frame_table_approximate(table, top->id);
	if (raw->event->kind != EVENT_LIVE)
		return true;
	sample->weight *= object.stands_for;
	sample->objects *= (double)object.stands_for;
	return stays_alive(verdicts, sample, table, object.fate, process->files->origin->warnings);
}

void line_verdicts_free(struct line_verdicts *verdicts)
{
	int_map_free(&verdicts->survived);
	int_map_free(&verdicts->freed);
	objects_in_parts_free(&verdicts->objects);
}
