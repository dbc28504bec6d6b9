#include "convert/resolve/session.h"

#include "common/arch/host.h"
#include "common/base/text.h"
#include "convert/resolve/sample_stack.h"

enum { RECORDS_PER_PROGRESS = 256 };

/* The command line is a count of words, and each word after its size. */
static bool made_by_jitstack(const struct perf_header *header)
{
	const struct buffer *words = &header->features[PERF_FEATURE_COMMAND_LINE].bytes;
	const size_t start = 2 * sizeof(uint32_t);
	AUTO_FREE char *program =
		words->size > start ? xmemdup(words->data + start, words->size - start) : NULL;
	return program && strstr(path_last_part(program), "jitstack");
}

struct error *session_open(struct session *session, const char *input, const struct session_options *options)
{
	*session = (struct session){.options = options,
	                            .health.jit_frames_only = options->jit_frames_only,
	                            .health.idle.keeps_periods = options->keeps_idle_periods};
	struct error *error = perf_reader_open(&session->reader, input, &session->warnings);
	session->origin = (struct origin){&options->search, session->reader.folder, &session->reader.header,
	                                  &session->warnings};
	space_init(&session->space, &session->origin);
	symbolizer_init(&session->symbolizer, &session->space, options->needs);
	session->health.maker = made_by_jitstack(&session->reader.header) ? MADE_BY_JITSTACK : MADE_BY_PERF;
	return error;
}

/* `owner` must never change its text: it is the key. */
static uint32_t known_string(struct session *session, const void *owner, const char *text)
{
	uint32_t string = int_map_get(&session->known_strings, (uintptr_t)owner);
	if (!string && *text)
		int_map_set(&session->known_strings, (uintptr_t)owner,
		            string = intern_string(&session->symbolizer.table.strings, text));
	return string;
}

static void name_frames(struct session *session)
{
	session->sample.frames.count = 0;
	vector_each (physical, &session->stack.frames) {
		if (session->options->jit_frames_only && (physical->in_kernel || physical->place.module))
			continue;
		struct expansion expansion = symbolize(&session->symbolizer, physical);
		for (size_t i = 0; i < expansion.count; i++)
			vector_push(&session->sample.frames,
			            (struct sample_frame){expansion.frames[i], .address = physical->pc,
			                                  .physical = physical});
	}
}

static void resolve_sample(struct session *session, const struct perf_record *record)
{
	struct perf_sample *fields = &session->fields;
	struct sample *sample = &session->sample;
	session->fields_are_whole = perf_parse_sample(record, fields);
	session->health.malformed_samples += !session->fields_are_whole;
	struct process *process = space_process(&session->space, fields->pid);
	process_advance(process, fields->time);
	uint64_t sp = sample_stack_read(&session->stack, record, fields, process, &session->walk_cache);
	session->was_unwound = sp;
	if (!session->options->machine_frames_only)
		join_side_stack(&session->side_joiner, process, fields->tid, sp, &session->stack);
	if (!sp && cursor_left(&fields->stack))
		warnings_add(
			&session->warnings,
			"only " UNWOUND_ARCHITECTURES
			" stack copies can be unwound, so some samples have just their top frame; record with `perf record -g`");

	const char *thread = intern_text(&session->space.names,
	                                 space_thread_name(&session->space, fields->pid, fields->tid));
	sample->pid = fields->pid;
	sample->tid = fields->tid;
	sample->cpu = fields->cpu;
	sample->thread = known_string(session, thread, thread);
	sample->event = known_string(session, record->event, record->event->name);
	events_add(&session->events, sample->event,
	           perf_event_is_cpu_time(record->event) ? EVENT_CPU_TIME : EVENT_COUNTER);
	sample->time = fields->time;
	sample->weight = fields->period;
	sample->count = 1;
	sample->end = session->stack.end;
	name_frames(session);
	if (sp)
		health_add_walk(&session->health, sample,
		                (struct walk_extent){sp, session->stack.last_sp,
		                                     record->event->stack_copy_size,
		                                     sample_copy_is_full(record, fields)});
	health_add(&session->health, sample, &session->symbolizer.table);
}

static bool may_go_on(struct session *session)
{
	uint64_t done, total;
	if (session->record_count++ % RECORDS_PER_PROGRESS || !session->options->on_progress)
		return true;
	perf_reader_progress(&session->reader, &done, &total);
	return session->options->on_progress(done, total);
}

bool session_next_record(struct session *session, struct perf_record *record)
{
	if (!may_go_on(session) || !perf_reader_next(&session->reader, record))
		return false;
	if (record->type == PERF_RECORD_SAMPLE)
		resolve_sample(session, record);
	else if (record->type == PERF_RECORD_LOST)
		session->health.lost_in_buffers += perf_parse_lost(record);
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		session->health.lost_samples += perf_parse_lost(record);
	else if (record->type == PERF_RECORD_SWITCH)
		idle_note_switch(&session->health.idle, record);
	else
		space_apply(&session->space, record);
	session->health.idle.latest_time = MAX(session->health.idle.latest_time, record->time);
	return true;
}

struct sample *session_next_sample(struct session *session)
{
	for (struct perf_record record; session_next_record(session, &record);)
		if (record.type == PERF_RECORD_SAMPLE)
			return &session->sample;
	return NULL;
}

void session_close(struct session *session)
{
	vector_free(&session->sample.frames);
	vector_free(&session->stack.frames);
	int_map_free(&session->known_strings);
	events_free(&session->events);
	health_free(&session->health);
	symbolizer_free(&session->symbolizer);
	side_joiner_free(&session->side_joiner);
	walk_cache_free(&session->walk_cache);
	space_free(&session->space);
	perf_reader_close(&session->reader);
	warnings_free(&session->warnings);
}
