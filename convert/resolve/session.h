/* One pass over a recording, from its records to resolved samples. Samples are streamed, so memory follows
 * the distinct frames and the code that was sampled, not the recording's length. A session must not be
 * moved. */
#pragma once

#include "convert/read/perf/perf_reader.h"
#include "convert/resolve/health.h"
#include "convert/symbol/symbolizer.h"
#include "convert/unwind/journalled_stacks.h"

struct session_options {
	struct search_options search;
	struct symbol_needs needs;
	bool jit_frames_only;     /* samples leave out native and kernel frames, whose symbols are then never
	                           * read */
	bool machine_frames_only; /* leaves out side stacks */
	bool keeps_idle_periods;
	/* Called now and then with the bytes read, of a total that is 0 if not known. Returning false ends
	 * the pass. May be NULL. */
	bool (*on_progress)(uint64_t done, uint64_t total);
};

static inline void session_options_free(struct session_options *options)
{
	vector_free(&options->search.jit_dirs);
}

struct session {
	const struct session_options *options;
	struct warnings warnings;
	struct perf_reader reader;
	struct origin origin;
	struct space space;
	struct walk_cache walk_cache;
	struct side_joiner side_joiner;
	struct symbolizer symbolizer;
	struct events events;
	struct health health;
	uint64_t record_count;
	struct int_map
		known_strings; /* from an event, or a thread's name in the space, to a frame table string */

	/* The current sample, at each stage. */
	struct perf_sample fields;
	bool fields_are_whole, was_unwound;
	struct physical_stack stack;
	struct sample sample;
};

/* Close the session whether or not this succeeds. The options must outlive it. */
struct error *session_open(struct session *session, const char *input, const struct session_options *options);
/* The next record of any kind, with its effects applied. A sample is then the session's current one. */
bool session_next_record(struct session *session, struct perf_record *record);
/* NULL at the end. Valid until the next call, and the caller's to change until then. */
struct sample *session_next_sample(struct session *session);
void session_close(struct session *session);
