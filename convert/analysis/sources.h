/* Finds the source of a profile's files, each when it is first asked for. A file that is not the one
 * that ran is left out: see source_check.h. */
#pragma once

#include "convert/profile/profile.h"
#include "convert/read/source/source_text.h"

struct source_options {
	struct name_list folders;
	bool is_off;
};

struct sources {
	const struct source_options *options;
	const struct profile *profile;
	const struct input *input;
	struct path_list projects; /* the current folder, and the one that holds the input */
	struct int_map found, asked, texts, changed; /* by the file's string */
	uint64_t loaded_after; /* when the recorded processes began, by CLOCK_REALTIME; 0 if not known */
};

/* All three must outlive it. */
void sources_init(struct sources *sources, const struct source_options *options,
                  const struct profile *profile, const struct input *input);
/* NULL if it is not found, or may not be read. */
const struct source_text *sources_find(struct sources *sources, uint32_t file);
/* Whether sources_find has left the file out because it has changed. */
bool source_has_changed(const struct sources *sources, uint32_t file);
/* Safe on a zeroed struct. */
void sources_free(struct sources *sources);
