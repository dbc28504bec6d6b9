/* A line of folded stacks, ours or another tool's: frames from the root with ";" between them, and a
 * count. */
#include <float.h>

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/stored.h"
#include "convert/symbol/names.h"

/* Sums of counts must be exact in the doubles of JSON's readers. */
enum { COUNT_DIGIT_LIMIT = 15 };

static const char digits[] = "0123456789";

/* The marks that flamegraph.pl knows. */
static void take_mark(char *text, struct frame *frame)
{
	static const struct {
		const char *suffix;
		uint8_t runtime, kind;
	} marks[] = {{"_[k]", RUNTIME_KERNEL, KIND_COMPILED},
	             {"_[j]", RUNTIME_JIT, KIND_COMPILED},
	             {"_[i]", RUNTIME_JIT, KIND_INLINED}};
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (!text_ends_with(text, marks[i].suffix))
			continue;
		text[strlen(text) - strlen(marks[i].suffix)] = '\0';
		frame->runtime = marks[i].runtime;
		frame->kind = marks[i].kind;
		return;
	}
}

/* Undoes frame_label, so that the function is still known when an edit has moved it. */
static void take_definition(char *text, struct intern_table *strings, struct frame *frame)
{
	char *file = (char *)text_after(text, ANONYMOUS_NAME " "), *colon = file ? strrchr(file, ':') : NULL;
	if (!colon || colon == file || strchr(file, '/') || colon[1 + strspn(colon + 1, digits)])
		return;
	frame->start_line = strtoul(colon + 1, NULL, 10);
	if (!frame->start_line)
		return;
	frame->file = intern(strings, file, colon - file);
	file[-1] = '\0';
}

static struct sample_frame find_frame(struct stored *stored, const char *start, size_t length)
{
	uint32_t spelling = intern(&stored->spellings, start, length);
	struct sample_frame *known = vector_slot(&stored->by_spelling, spelling);
	if (known->id)
		return *known;
	AUTO_FREE char *text = xmemdup(start, length);
	struct frame frame = {0};
	take_mark(text, &frame);
	take_definition(text, &stored->table.strings, &frame);
	frame.name = text_equal(text, UNKNOWN_LABEL) ? 0 : intern_string(&stored->table.strings, text);
	known->id = intern(&stored->table.frames, &frame, sizeof(frame));
	return *known;
}

/* Cuts the count, and the blanks before it, off the line. */
static struct error *take_count(struct stored *stored, char *line)
{
	char *count = strchr(line, '\0');
	while (count > line && !strchr(" \t", count[-1]))
		count--;
	size_t length = strspn(count, digits);
	const char *rest = count + length;
	if (text_equal(rest, ".0") || text_equal(rest, ".00"))
		rest = "";
	if (!length || (*rest && rest[strspn(rest, "0123456789.,eE+")]))
		return text_file_fault(&stored->file, "it does not end in a count of samples");
	if (*rest || length > COUNT_DIGIT_LIMIT)
		return text_file_fault(&stored->file,
		                       "its count, %.40s, is not a plain whole number of up to %d digits",
		                       count, COUNT_DIGIT_LIMIT);
	stored->sample.count = strtoull(count, NULL, 10);
	if ((stored->samples += stored->sample.count) >> DBL_MANT_DIG)
		return text_file_fault(&stored->file, "the counts add up to more than 2^%d", DBL_MANT_DIG);
	while (count > line && strchr(" \t", count[-1]))
		count--;
	*count = '\0';
	return NULL;
}

struct error *parse_folded_line(struct stored *stored, char *line)
{
	struct sample *sample = &stored->sample;
	/* A comment needs the space, since a frame may have a name such as "#<Class:Cart>#new". */
	if (text_after(line, "# ") || text_equal(line, "#"))
		return NULL;
	struct error *error = take_count(stored, line);
	if (error || !*line || text_equal(line, UNKNOWN_LABEL))
		return error;
	const char *root = text_after(line, TRUNCATED_LABEL ";");
	sample->end = root ? END_TRUNCATED : END_CALLCHAIN;
	root = root ?: line;
	for (const char *end = strchr(root, '\0'); end;) {
		const char *separator = memrchr(root, ';', end - root),
			   *start = separator ? separator + 1 : root;
		vector_push(&sample->frames, find_frame(stored, start, end - start));
		end = separator;
	}
	return NULL;
}
