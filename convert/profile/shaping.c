#include "convert/profile/shaping.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/plumbing.h"

/* What shaping needs to know of a frame. It is computed once for each distinct frame. */
struct frame_shape {
	uint32_t renamed;        /* a frame; 0 until it is worked out */
	uint32_t unnamed_module; /* a string, if the frame has no name */
	uint8_t role;
	bool is_side_frame; /* it comes from a runtime's side stack */
	bool is_wanted;
};

static uint32_t rename_frame(struct shaping *shaping, uint32_t id)
{
	struct frame_table *table = shaping->table;
	struct frame frame = *frame_table_get(table, id);
	const char *tier = shaping->options.by_tier ? frame_tier_label(table, &frame) : "";
	bool by_line = shaping->options.by_line && frame.line;
	if (!by_line && !*tier)
		return id;
	AUTO_FREE char *label =
		by_line ? xformat("%s (%s:%u)", frame_name(table, &frame),
	                          path_last_part(frame_table_text(table, frame.file)), frame.line)
			: frame_label(table, &frame);
	AUTO_FREE char *with_tier = xformat("%s [%s]", label, tier);
	frame.name = intern_string(&table->strings, *tier ? with_tier : label);
	return intern(&table->frames, &frame, sizeof(frame));
}

static const struct frame_shape *find_shape(struct shaping *shaping, uint32_t id)
{
	struct frame_shape *shape = vector_slot(&shaping->by_frame, id);
	if (shape->renamed)
		return shape;
	const struct frame *frame = frame_table_get(shaping->table, id);
	*shape = (struct frame_shape){
		.renamed = rename_frame(shaping, id),
		.unnamed_module = frame->name ? 0 : frame->module,
		.role = plumbing_role(shaping->table, frame),
		.is_side_frame = runtime_table[frame->runtime]->side_stack,
		.is_wanted = !shaping->options.managed_only ||
	                     (runtime_is_managed(frame->runtime) && frame->kind != KIND_STUB),
	};
	return shape;
}

/* Unnamed frames of one file look alike, so all but the outermost of a run count as plumbing too. */
static void mark_plumbing(struct shaping *shaping, struct sample *sample, size_t innermost_side_frame)
{
	bool has_side_frames = innermost_side_frame < sample->frames.count, has_side_caller = false,
	     has_work = false;
	uint32_t caller_module = 0;
	for (size_t i = sample->frames.count; i-- > 0;) {
		struct sample_frame *frame = &sample->frames.items[i];
		const struct frame_shape *shape = &shaping->by_frame.items[frame->id];
		has_side_caller |= shape->is_side_frame;
		frame->is_plumbing = shape->role == ROLE_PLUMBING ||
		                     (shape->role == ROLE_INTERPRETER_PLUMBING && has_side_frames) ||
		                     (shape->role == ROLE_INTERPRETER_WORK && has_side_caller &&
		                      i > innermost_side_frame) ||
		                     (shape->unnamed_module && shape->unnamed_module == caller_module);
		caller_module = frame->is_plumbing ? caller_module : shape->unnamed_module;
		has_work |= !frame->is_plumbing;
	}
	if (!has_work && sample->frames.count)
		sample->frames.items->is_plumbing = false;
}

static struct sample_frame stand_in(struct frame_table *table)
{
	struct frame frame = {.name = intern_string(&table->strings, "[no managed frame]")};
	return (struct sample_frame){intern(&table->frames, &frame, sizeof(frame))};
}

void shape_sample(struct shaping *shaping, struct sample *sample)
{
	const struct shaping_options *options = &shaping->options;
	size_t innermost_side_frame = SIZE_MAX, kept = 0;
	for (size_t i = sample->frames.count; i-- > 0;)
		if (find_shape(shaping, sample->frames.items[i].id)->is_side_frame)
			innermost_side_frame = i;
	if (options->plumbing == PLUMBING_FOLDED_IN_SIDE_STACKS ? innermost_side_frame != SIZE_MAX
	                                                        : options->plumbing != PLUMBING_SHOWN)
		mark_plumbing(shaping, sample, innermost_side_frame);
	else if (!options->managed_only && !options->by_line && !options->by_tier)
		return;
	vector_each (frame, &sample->frames) {
		const struct frame_shape *shape = &shaping->by_frame.items[frame->id];
		frame->id = shape->renamed;
		if (shape->is_wanted && (!frame->is_plumbing || options->plumbing == PLUMBING_MARKED))
			sample->frames.items[kept++] = *frame;
	}
	if (!kept && sample->frames.count)
		sample->frames.items[kept++] = stand_in(shaping->table);
	sample->frames.count = kept;
}

void shaping_free(struct shaping *shaping)
{
	vector_free(&shaping->by_frame);
}
