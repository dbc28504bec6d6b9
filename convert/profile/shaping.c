#include "convert/profile/shaping.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/plumbing.h"

/* What is worked out once for each frame. */
struct frame_shape {
	uint32_t renamed;        /* a frame; 0 until it is worked out */
	uint32_t unnamed_module; /* a string, if the frame has no name */
	uint8_t role;
	bool is_ruby, is_wanted;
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
		.is_ruby = frame->runtime == RUNTIME_RUBY,
		.is_wanted = !shaping->options.managed_only ||
	                     (runtime_is_managed(frame->runtime) && frame->kind != KIND_STUB),
	};
	return shape;
}

/* Unnamed frames of one file look alike, so all but the outermost of a run count as plumbing too. */
static void mark_plumbing(struct shaping *shaping, struct sample *sample, size_t innermost_ruby)
{
	bool has_ruby = innermost_ruby < sample->frames.count, is_inside_ruby = false, has_work = false;
	uint32_t caller_module = 0;
	for (size_t i = sample->frames.count; i-- > 0;) {
		struct sample_frame *frame = &sample->frames.items[i];
		const struct frame_shape *shape = &shaping->by_frame.items[frame->id];
		is_inside_ruby |= shape->is_ruby;
		frame->is_plumbing =
			shape->role == ROLE_PLUMBING || (shape->role == ROLE_RUBY_PLUMBING && has_ruby) ||
			(shape->role == ROLE_RUBY_WORK && is_inside_ruby && i > innermost_ruby) ||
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
	size_t innermost_ruby = SIZE_MAX, kept = 0;
	for (size_t i = sample->frames.count; i-- > 0;)
		if (find_shape(shaping, sample->frames.items[i].id)->is_ruby)
			innermost_ruby = i;
	if (options->plumbing == PLUMBING_FOLDED_IN_RUBY ? innermost_ruby != SIZE_MAX
	                                                 : options->plumbing != PLUMBING_SHOWN)
		mark_plumbing(shaping, sample, innermost_ruby);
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
