/* One pass over a stored recording: it hands each of a source's records to a resolver. Samples are streamed,
 * so memory follows the distinct frames and the code that was sampled, not the recording's length. A session
 * must not be moved. */
#pragma once

#include "convert/resolve/resolver.h"
#include "convert/source/record_source.h"

struct session_options {
	struct search_options search;
	struct symbol_needs needs;
	bool jit_frames_only, machine_frames_only; /* as in struct resolver_options */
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
	struct health health;
	uint64_t record_count;
	struct sample *sample; /* that the latest record gave, or NULL */
	struct record_source *source;
	struct origin origin;
	struct resolver resolver;
};

/* Close the session whether or not this succeeds. The options must outlive it. */
struct error *session_open(struct session *session, const char *input, const struct session_options *options);
/* The next record of any kind, once the resolver has taken it; NULL at the end. */
const struct source_record *session_next_record(struct session *session);
/* NULL at the end. Valid until the next call, and the caller's to change until then. */
struct sample *session_next_sample(struct session *session);
void session_close(struct session *session);
