/* The report: where a profile's time and memory went, for a person or as JSON. */
#pragma once

#include "convert/analysis/sources.h"
#include "convert/analysis/stalls.h"
#include "convert/report/table.h"
#include "convert/write/json_stream.h"

/* What a report needs of the samples beyond the profile. */
struct report_notes {
	struct stalls stalls;
	uint64_t idle_time; /* that was left out of the profile */
};

struct report {
	const struct input *input;
	const struct profile *profile;
	const struct report_notes *notes;
	const struct tallies *tallies;
	const struct tally *tally; /* the first of them */
	struct sources *sources;
	size_t limit;       /* of the rows of each list */
	size_t first_limit; /* likewise, for the lists that open the text, one for each event */
};

/* The threads of a pool, or one thread. */
struct thread_group {
	const struct track *track; /* the first */
	uint64_t weight;
	size_t threads;
	bool spans_processes;
};

struct thread_groups {
	struct thread_group *items;
	size_t count, capacity;
};

/* Like profile_read, but the input must not hide idle waits: this does, unless it `keeps_idle`. */
void report_read(struct profile *profile, struct report_notes *notes, struct input *input, bool keeps_idle);
void report_notes_free(struct report_notes *notes);
void report_write_text(const struct report *report, struct output *output);
void report_write_json(const struct report *report, struct output *output);

/* The rest is for the files of the report. */

/* The hottest of the user's own lines, or of the others. */
struct ranking report_rank_lines(const struct tally *tally, bool is_own, size_t limit);
/* Empty if the input does not tell runtimes apart. */
struct ranking report_rank_runtimes(const struct report *report);
/* The busiest first. Free it as a vector. */
struct thread_groups report_group_threads(const struct report *report, bool sums_pools);
/* A line's text without its indentation; empty if the source is not found, or is newer than the recording. */
const char *report_source_line(const struct report *report, uint32_t file, uint32_t line);
/* An amount for each second of the chosen time; 0 if that is not known. */
uint64_t report_rate(const struct report *report, uint64_t amount);

/* The user's lines that wait or allocate most, or else the libraries'. */
void print_first_causes(const struct report *report, const struct terminal *terminal,
                        const struct tally *tally);
/* What that has left: the libraries' lines, and the longest waits. */
void print_further_causes(const struct report *report, const struct terminal *terminal,
                          const struct tally *tally);
void print_stalls(const struct report *report, const struct terminal *terminal);
