/* Finds the source of a profile's files, each when it is first asked for. */
#pragma once

#include "convert/profile/profile.h"
#include "convert/read/source_text.h"

struct source_options {
	struct name_list folders;
	bool is_off;
};

struct sources {
	const struct source_options *options;
	const struct profile *profile;
	const struct input *input;
	struct path_list projects;          /* the current folder, and the one that holds the input */
	struct int_map found, asked, texts; /* by the file's string */
	time_t recorded;                    /* 0 if not known */
};

/* All three must outlive it. */
void sources_init(struct sources *sources, const struct source_options *options,
                  const struct profile *profile, const struct input *input);
/* NULL if it is not found, or may not be read. */
const struct source_text *sources_find(struct sources *sources, uint32_t file);
/* Whether it was written after the recording, so that its lines may no longer be those that ran. */
bool source_is_newer(const struct sources *sources, const struct source_text *source);
/* Safe on a zeroed struct. */
void sources_free(struct sources *sources);
