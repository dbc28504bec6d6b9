#include "convert/resolve/session.h"

enum { RECORDS_PER_PROGRESS = 256 };

struct error *session_open(struct session *session, const char *input, const struct session_options *options)
{
	*session = (struct session){.options = options,
	                            .health.idle.keeps_periods = options->keeps_idle_periods};
	struct error *error = perf_source_open(&session->source, input, &session->warnings);
	if (error)
		return error;
	const struct record_source *source = session->source;
	session->origin =
		(struct origin){&options->search, source->folder, source->provenance, &session->warnings};
	session->health.maker = source->made_by_jitstack ? MADE_BY_JITSTACK : MADE_BY_PERF;
	resolver_init(&session->resolver, &session->origin, &session->health,
	              (struct resolver_options){options->needs, options->jit_frames_only,
	                                        options->machine_frames_only});
	return NULL;
}

static bool may_go_on(struct session *session)
{
	uint64_t done, total;
	if (session->record_count++ % RECORDS_PER_PROGRESS || !session->options->on_progress)
		return true;
	session->source->ops->progress(session->source, &done, &total);
	return session->options->on_progress(done, total);
}

const struct source_record *session_next_record(struct session *session)
{
	const struct source_record *record =
		may_go_on(session) ? session->source->ops->next(session->source) : NULL;
	if (session->origin.folder != session->source->folder) {
		session->origin.folder = session->source->folder;
		resolver_begin_part(&session->resolver);
	}
	if (record)
		session->sample = resolver_apply(&session->resolver, record);
	return record;
}

struct sample *session_next_sample(struct session *session)
{
	while (session_next_record(session))
		if (session->sample)
			return session->sample;
	return NULL;
}

void session_close(struct session *session)
{
	resolver_free(&session->resolver);
	if (session->source)
		session->source->ops->free(session->source);
	health_free(&session->health);
	warnings_free(&session->warnings);
}
