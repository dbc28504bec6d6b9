#include "convert/profile/shaping.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/plumbing.h"
#include "convert/profile/work.h"

/* What shaping needs to know of a frame. It is computed once for each distinct frame. */
struct shaped_frame {
	uint32_t renamed;        /* a frame; 0 until it is worked out */
	uint32_t unnamed_module; /* a string, if the frame has no name */
	uint8_t role;
	bool is_side_frame; /* it comes from a runtime's side stack */
	bool is_managed, is_work_label, is_wanted;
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

static bool is_wanted(const struct shaping_options *options, const struct frame *frame)
{
	if (options->without_async && frame->is_async)
		return false;
	return !options->managed_only || (runtime_is_managed(frame->runtime) && frame->kind != KIND_STUB);
}

static const struct shaped_frame *find_shape(struct shaping *shaping, uint32_t id)
{
	struct shaped_frame *shape = vector_slot(&shaping->by_frame, id);
	if (shape->renamed)
		return shape;
	const struct frame *frame = frame_table_get(shaping->table, id);
	*shape = (struct shaped_frame){
		.renamed = rename_frame(shaping, id),
		.unnamed_module = frame->name ? 0 : frame->module,
		.role = plumbing_role(shaping->table, frame),
		.is_side_frame = runtime_runs_on_side_stack(frame->runtime),
		.is_managed = runtime_is_managed(frame->runtime),
		.is_work_label = work_of_label(frame_name(shaping->table, frame)),
		.is_wanted = is_wanted(&shaping->options, frame),
	};
	return shape;
}

static const struct shaped_frame *shape_at(const struct shaping *shaping, const struct sample *sample,
                                           size_t index)
{
	return &shaping->by_frame.items[sample->frames.items[index].id];
}

/* Under a label such as "[garbage collection]", a stripped runtime's few named frames say less than the
 * label. */
static void fold_into_work_label(const struct shaping *shaping, struct sample *sample, size_t label)
{
	bool is_stripped = false;
	for (size_t i = 0; i < label; i++)
		is_stripped |= shape_at(shaping, sample, i)->unnamed_module &&
		               shape_at(shaping, sample, i)->role != ROLE_WORK;
	for (size_t i = 0; is_stripped && i < label; i++)
		sample->frames.items[i].is_plumbing |= shape_at(shaping, sample, i)->role != ROLE_WORK;
}

/* Plumbing at the leaf runs the managed function above it, which therefore has its time. A native function
 * has not spent the time of what it calls, so there the leaf stays. */
static void keep_leaf_under_native_code(const struct shaping *shaping, struct sample *sample)
{
	size_t heir = 0;
	while (heir < sample->frames.count && sample->frames.items[heir].is_plumbing)
		heir++;
	if (!heir)
		return;
	const struct shaped_frame *shape =
		heir < sample->frames.count ? shape_at(shaping, sample, heir) : NULL;
	sample->frames.items->is_plumbing =
		shape && (shape->is_managed ||
	                  (shape->unnamed_module &&
	                   shape->unnamed_module == shape_at(shaping, sample, 0)->unnamed_module));
}

/* Unnamed frames of one file look alike, so all but the outermost of a run count as plumbing too. */
static void mark_plumbing(struct shaping *shaping, struct sample *sample, size_t innermost_side_frame)
{
	bool has_side_frames = innermost_side_frame < sample->frames.count, has_side_caller = false;
	uint32_t caller_module = 0;
	for (size_t i = sample->frames.count; i-- > 0;) {
		struct sample_frame *frame = &sample->frames.items[i];
		const struct shaped_frame *shape = &shaping->by_frame.items[frame->id];
		has_side_caller |= shape->is_side_frame;
		frame->is_plumbing = shape->role == ROLE_PLUMBING ||
		                     (shape->role == ROLE_INTERPRETER_PLUMBING && has_side_frames) ||
		                     (shape->role == ROLE_INTERPRETER_WORK && has_side_caller &&
		                      i > innermost_side_frame) ||
		                     (shape->unnamed_module && shape->unnamed_module == caller_module);
		caller_module = frame->is_plumbing ? caller_module : shape->unnamed_module;
	}
	if (has_side_frames && shape_at(shaping, sample, innermost_side_frame)->is_work_label)
		fold_into_work_label(shaping, sample, innermost_side_frame);
	keep_leaf_under_native_code(shaping, sample);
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
	else if (!options->managed_only && !options->without_async && !options->by_line && !options->by_tier)
		return;
	vector_each (frame, &sample->frames) {
		const struct shaped_frame *shape = &shaping->by_frame.items[frame->id];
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
