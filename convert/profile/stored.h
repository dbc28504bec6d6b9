/* Samples from a profile that was stored as text: JSON Lines or folded stacks, told apart by the first line.
 * A stored profile must not be moved. */
#pragma once

#include "convert/read/provenance.h"
#include "convert/read/text_file.h"
#include "convert/resolve/sample.h"

struct stored {
	struct text_file file;
	bool is_folded;
	char *first_line; /* until it has been returned */
	struct warnings *warnings;
	struct frame_table table;
	struct events events;
	struct run_facts run; /* as of the latest sample */
	struct sample sample;
	uint64_t samples, weight; /* so far */

	/* Nearly every frame has been spelled the same way before, so each spelling is parsed once. */
	struct intern_table spellings;
	VECTOR(struct sample_frame) by_spelling;
	struct json_tokener *tokener;
};

/* Close it whether or not this succeeds. */
struct error *stored_open(struct stored *stored, int fd, const char *name, struct warnings *warnings);
/* NULL at the end, or at a fault, which is then in `file.error`. Valid until the next call. */
struct sample *stored_next_sample(struct stored *stored);
void stored_close(struct stored *stored);

/* For stored.c. Each parses one line into the sample, and may modify the line. A line that holds no sample
 * leaves its count at 0. */
struct error *parse_folded_line(struct stored *stored, char *line);
struct error *parse_json_line(struct stored *stored, char *line);
