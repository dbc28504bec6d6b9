#include "tests/unit/made_up_profile.h"

#include <inttypes.h>

#include "common/base/text.h"

static void write_sample(FILE *file, const struct samples *sample, uint64_t time)
{
	int32_t pid = sample->pid ?: 7;
	fprintf(file,
	        "{\"pid\":%d,\"tid\":%d,\"thread\":\"%s\",\"event\":\"%s\",\"time\":%" PRIu64
	        ",\"weight\":%" PRIu64 ",\"end\":\"%s\",\"frames\":[",
	        pid, sample->tid ?: pid, sample->thread ?: "main", sample->event ?: "cpu-clock", time,
	        sample->weight ?: PERIOD, sample->end ?: "root");
	for (size_t i = MOST_FRAMES; i-- > 0;)
		if (sample->frames[i])
			fprintf(file, "%s%s", sample->frames[i], i ? "," : "");
	fputs("]}\n", file);
}

const char *store_samples(const struct samples *samples)
{
	static const char path[] = "samples.jsonl";
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	for (uint64_t time = 0; samples->count; samples++)
		for (unsigned i = 0; i < samples->count; i++)
			write_sample(file, samples, time += PERIOD);
	assert_int_equal(fclose(file), 0);
	return path;
}

void add_side(struct profile *profile, const struct samples *samples)
{
	const struct input_options options = {0};
	CLEANUP(input_close) struct input input;
	assert_null(input_open(&input, store_samples(samples), &options));
	profile_read(profile, &input);
	assert_null(input_finish(&input));
}

uint32_t function_named(const struct profile *profile, const char *label)
{
	vector_each (function, &profile->functions)
		if (text_equal(profile_text(profile, function->label), label))
			return function - profile->functions.items;
	fail_msg("no function is named %s", label);
	return 0;
}

const char *list_stacks(struct input *input)
{
	static struct buffer text;
	text.size = 0;
	for (const struct sample *sample; (sample = input_next_sample(input));) {
		buffer_put_text(&text, text.size ? "\n" : "");
		for (size_t i = sample->frames.count; i-- > 0;) {
			const struct sample_frame *frame = &sample->frames.items[i];
			const char *name = frame_name(input->table, frame_table_get(input->table, frame->id));
			AUTO_FREE char *spelling =
				xformat(frame->is_plumbing ? "(%s)%s" : "%s%s", name, i ? ";" : "");
			buffer_put_text(&text, spelling);
		}
	}
	return buffer_string(&text);
}
