#include "convert/profile/stored.h"

#include <inttypes.h>
#include <json.h>

/* A folded stack may start with a bracket too, as in "{closure}" and "[unknown]". */
static bool starts_like_json(const char *line)
{
	const char *next = line + 1 + strspn(line + 1, " \t");
	return (*line == '{' && (*next == '"' || !*next)) || (*line == '[' && (*next == '{' || !*next));
}

/* A file that fails at its first line may be anything at all. */
static struct error *refuse_foreign(struct error *fault)
{
	struct error *error = error_new(fault->file, "not a perf.data file, JSON Lines or folded stacks (%s)",
	                                fault->cause);
	error_free(fault);
	return error;
}

struct error *stored_open(struct stored *stored, int fd, const char *name, struct warnings *warnings)
{
	*stored = (struct stored){.warnings = warnings, .tokener = json_tokener_new()};
	if (!stored->tokener)
		alloc_fail();
	struct error *error = text_file_open(&stored->file, fd, name);
	stored->first_line = error ? NULL : text_file_next_line(&stored->file);
	stored->is_folded = !stored->first_line || !starts_like_json(stored->first_line);
	if (error || stored->first_line)
		return error;
	error = stored->file.error;
	stored->file.error = NULL;
	return error ? refuse_foreign(error) : error_new(name, "the file has only blank lines");
}

static struct error *judge_fault(struct stored *stored, struct error *fault, bool is_first)
{
	if (is_first && stored->is_folded)
		return refuse_foreign(fault);
	if (is_first || !stored->file.has_ended || stored->is_folded)
		return fault;
	warnings_add(stored->warnings, "%s: its last line, %" PRIu64 ", is cut short, and was left out",
	             stored->file.name, stored->file.line_number);
	error_free(fault);
	return NULL;
}

struct sample *stored_next_sample(struct stored *stored)
{
	struct sample *sample = &stored->sample;
	for (char *line; (line = stored->first_line ?: text_file_next_line(&stored->file));) {
		bool is_first = stored->first_line;
		stored->first_line = NULL;
		*sample = (struct sample){
			-1, -1, -1, .end = END_CALLCHAIN, .frames = sample->frames, .labels = sample->labels};
		sample->frames.count = sample->labels.count = 0;
		struct error *fault = (stored->is_folded ? parse_folded_line : parse_json_line)(stored, line);
		if (fault)
			stored->file.error = judge_fault(stored, fault, is_first);
		else if (sample->count)
			return sample;
	}
	return NULL;
}

void stored_close(struct stored *stored)
{
	text_file_close(&stored->file);
	frame_table_free(&stored->table);
	vector_free(&stored->sample.frames);
	vector_free(&stored->sample.labels);
	events_free(&stored->events);
	intern_free(&stored->spellings);
	vector_free(&stored->by_spelling);
	if (stored->tokener)
		json_tokener_free(stored->tokener);
}
