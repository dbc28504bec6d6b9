/* What every command reads: the samples of a recording or of a stored profile, after the filters. An input
 * must not be moved. */
#pragma once

#include "convert/profile/selection.h"
#include "convert/profile/shaping.h"
#include "convert/profile/stored.h"
#include "convert/profile/work.h"
#include "convert/resolve/session.h"

struct input_options {
	struct session_options session;
	struct selection_options selection;
	struct shaping_options shaping;
};

enum input_kind { INPUT_RECORDING, INPUT_JSONL, INPUT_FOLDED };

struct input {
	enum input_kind kind;
	const char *name;
	/* Known once it is open. */
	int fd;
	struct frame_table *table;
	struct events *events;       /* of the samples so far */
	const struct run_facts *run; /* a stored profile tells them with its samples */
	enum work work;              /* of the last sample */
	bool skips_work;             /* a reader that has no use for `work` may set it */

	/* A stored profile uses only the session's options, warnings and health. */
	struct session session;
	struct stored stored;
	uint64_t stored_size;
	struct selection selection;
	struct shaping shaping;
	struct work_finder work_finder;
};

/* `path` may be "-". Close the input whether or not this succeeds. The path and the options must outlive
 * it. */
struct error *input_open(struct input *input, const char *path, const struct input_options *options);
/* Makes samples keep only the frames that `convert -f folded` would write, for comparing with folded stacks.
 * Call it before the first sample. */
void input_match_folded(struct input *input);
/* NULL at the end. Valid until the next call. */
const struct sample *input_next_sample(struct input *input);
/* Call after the last sample. Returns an error if reading failed, or if the filters kept no sample. */
struct error *input_finish(struct input *input);
/* The stretch of time that the filters have chosen, once the input has been read. */
struct time_range input_time_range(const struct input *input);
/* A range of time makes any run a partial one. */
enum run_extent input_extent(const struct input *input);
/* The health summary and what the filters left out, as a few lines for the caller to free. */
char *input_describe(const struct input *input);
/* Safe on a zeroed input. */
void input_close(struct input *input);
void input_options_free(struct input_options *options);
