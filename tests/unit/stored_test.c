/* Profiles that were stored as JSON Lines or as folded stacks. */
#include "tests/unit/made_up_profile.h"

#include "common/base/text.h"

static const struct input_options no_options;

static void open_text(struct input *input, const char *text)
{
	write_file("stored", text, strlen(text));
	assert_null(input_open(input, "stored", &no_options));
}

static const struct frame *frame_at(const struct input *input, const struct sample *sample, size_t depth)
{
	assert_true(depth < sample->frames.count);
	return frame_table_get(input->table, sample->frames.items[depth].id);
}

static void assert_refused(const char *text, const char *reason)
{
	CLEANUP(input_close) struct input input;
	open_text(&input, text);
	list_stacks(&input);
	struct error *error = input_finish(&input);
	assert_non_null(error);
	AUTO_FREE char *message = error_into_text(error);
	if (!strstr(message, reason))
		fail_msg("\"%s\" lacks \"%s\"", message, reason);
}

TEST(a_json_line_gives_each_of_its_fields)
{
	CLEANUP(input_close) struct input input;
	open_text(
		&input,
		"{\"pid\":1,\"tid\":2,\"thread\":\"t\",\"event\":\"e\",\"time\":3,\"weight\":4,\"end\":\"truncated\",\"frames\":[" FRAME(
			"f}\\\"", "jvm", "inlined",
			AT("A.java", 5) FIELD("tier", "c1")
				FIELD("address", "0x10") ",\"approximate\":true") "," KERNEL("g") "]}\n");
	const struct sample *sample = input_next_sample(&input);
	assert_true(sample->pid == 1 && sample->tid == 2 && sample->time == 3 && sample->weight == 4);
	assert_string_equal(frame_table_text(input.table, sample->thread), "t");
	assert_string_equal(frame_table_text(input.table, sample->event), "e");
	assert_int_equal(sample->end, END_TRUNCATED);
	assert_int_equal(sample->frames.items[0].address, 0x10);
	const struct frame *leaf = frame_at(&input, sample, 0);
	assert_string_equal(frame_name(input.table, leaf), "f}\"");
	assert_string_equal(frame_table_text(input.table, leaf->file), "A.java");
	assert_string_equal(frame_table_text(input.table, leaf->tier), "c1");
	assert_true(leaf->line == 5 && leaf->runtime == RUNTIME_JVM && leaf->kind == KIND_INLINED &&
	            leaf->approximate);
	assert_int_equal(frame_at(&input, sample, 1)->runtime, RUNTIME_KERNEL);
	assert_null(input_next_sample(&input));
}

TEST(fields_may_be_missing_or_unknown)
{
	CLEANUP(input_close) struct input input;
	open_text(
		&input,
		"{\"later\":{\"frames\":[1]}, \"frames\" : [ {\"name\":\"f\",\"runtime\":\"later\",\"later\":[]} ]}\n");
	const struct sample *sample = input_next_sample(&input);
	assert_true(sample->pid == -1 && sample->tid == -1 && !sample->time && !sample->weight &&
	            sample->count == 1);
	assert_int_equal(frame_at(&input, sample, 0)->runtime, RUNTIME_JIT);
}

TEST(a_cut_last_line_is_left_out_with_a_warning)
{
	CLEANUP(input_close) struct input input;
	open_text(&input, "{\"frames\":[" KERNEL("f") "]}\n{\"frames\":[{\"na");
	assert_string_equal(list_stacks(&input), "f");
	assert_null(input_finish(&input));
	AUTO_FREE char *summary = input_describe(&input);
	assert_non_null(text_after(summary, "1 sample"));
	assert_int_equal(intern_count(&input.session.warnings.texts), 1);
}

TEST(damaged_json_lines_are_refused_with_the_reason)
{
	assert_refused("{\"frames\":[]}\n{\"frames\":[{\"na\n{\"frames\":[]}\n", "line 2");
	assert_refused("{\"frames\":[],\"pid\":\"one\"}\n", "the field \"pid\" is of type string");
	assert_refused("{\"frames\":[],\"weight\":-1}\n", "its weight is negative");
	assert_refused("{\"pid\":1}\n", "no list of \"frames\"");
}

TEST(a_folded_line_stands_for_its_count_of_samples)
{
	CLEANUP(input_close) struct input input;
	open_text(&input, "# a comment\n[truncated];#<Class:A>#new_[j];a b_[i];write_[k] 12\n");
	assert_int_equal(input.kind, INPUT_FOLDED);
	const struct sample *sample = input_next_sample(&input);
	assert_true(sample->count == 12 && sample->end == END_TRUNCATED && sample->frames.count == 3);
	assert_int_equal(frame_at(&input, sample, 0)->runtime, RUNTIME_KERNEL);
	assert_int_equal(frame_at(&input, sample, 1)->kind, KIND_INLINED);
	assert_string_equal(frame_name(input.table, frame_at(&input, sample, 1)), "a b");
	assert_string_equal(frame_name(input.table, frame_at(&input, sample, 2)), "#<Class:A>#new");
}

TEST(a_byte_order_mark_carriage_returns_and_a_missing_last_newline_change_nothing)
{
	const char *const texts[] = {"\xef\xbb\xbf{closure};b 1\r\n\r\nc 2.0",
	                             "\xef\xbb\xbf{\"frames\":[" KERNEL("b") "," KERNEL(
					     "{closure}") "]}\r\n\r\n{\"frames\":[" KERNEL("c") "]}"};
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		CLEANUP(input_close) struct input input;
		open_text(&input, texts[i]);
		assert_string_equal(list_stacks(&input), "{closure};b\nc");
		assert_null(input_finish(&input));
	}
}

TEST(damaged_folded_stacks_are_refused_with_the_reason)
{
	assert_refused("some prose\n", "not a perf.data file, JSON Lines or folded stacks");
	assert_refused("a 1\nb\n", "does not end in a count");
	assert_refused("a 1\nb 1.5\n", "not a plain whole number");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH_FOLDER(a_json_line_gives_each_of_its_fields),
		IN_SCRATCH_FOLDER(fields_may_be_missing_or_unknown),
		IN_SCRATCH_FOLDER(a_cut_last_line_is_left_out_with_a_warning),
		IN_SCRATCH_FOLDER(damaged_json_lines_are_refused_with_the_reason),
		IN_SCRATCH_FOLDER(a_folded_line_stands_for_its_count_of_samples),
		IN_SCRATCH_FOLDER(
			a_byte_order_mark_carriage_returns_and_a_missing_last_newline_change_nothing),
		IN_SCRATCH_FOLDER(damaged_folded_stacks_are_refused_with_the_reason),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
