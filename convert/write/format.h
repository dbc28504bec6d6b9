/* The formats that samples can be written in. Adding one is one new file and one row in format.c. */
#pragma once

#include "convert/analysis/sources.h"
#include "convert/io/output.h"

/* What a format's functions work with. */
struct writing {
	struct output *output;
	const struct input *input;
	const struct frame_table *table;
	const char *title;  /* what was converted */
	struct buffer text; /* scratch */
	void *state;        /* the format's own: `state_size` zeroed bytes */

	/* For `write` alone. */
	struct profile *profile;
	struct sources *sources;
	struct shaping_options view; /* as the user asked for it */
	bool shows_idle;             /* likewise */
};

struct format {
	const char *name;
	const char *extensions[5]; /* ".gz" may follow each */
	struct symbol_needs needs;
	enum plumbing plumbing; /* unless the user says */
	bool prints_each_sample;
	bool is_always_gzipped;
	bool has_lines_and_tiers; /* as fields, so that --split need not put them into the names */
	bool needs_moments, needs_columns, needs_idle_periods;
	bool keeps_idle_waits; /* without being asked to, since its readers can leave them out */
	size_t state_size;

	/* A streaming format has `add`, which is called for each sample, and `finish`. */
	void (*add)(struct writing *writing, const struct sample *sample);
	/* Writes what is left, and frees what the state holds. */
	void (*finish)(struct writing *writing);
	/* Any other format has only `write`, which is called once with the whole profile. */
	void (*write)(struct writing *writing);
};

extern const struct format folded_format, jsonl_format, script_format, svg_format, html_format, pprof_format,
	firefox_format, speedscope_format, trace_format;

/* NULL if there is none of that name. */
const struct format *format_by_name(const char *name);
/* The format that the path's extension calls for, or else the default. */
const struct format *format_for_path(const char *path);
/* Whether the path ends in "." and this, in either case. */
bool path_has_extension(const char *path, const char *extension);
