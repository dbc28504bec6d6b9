#include "convert/write/inject/inject.h"

#include "convert/source/perf_source.h"
#include "convert/write/inject/perf_view.h"

struct needed_mapping {
	uint64_t address;
	struct shard_mapping mapping;
};

struct injector {
	struct resolver *resolver;
	const struct perf_source *input;
	struct perf_writer writer;
	struct catalog catalog;
	struct perf_view view;

	/* For the current sample. */
	VECTOR(uint64_t) chain;
	VECTOR(struct needed_mapping) needed;
	bool has_jit_frames;
	uint64_t ip;
	struct buffer record;
};

static uint64_t add_stand_in(struct injector *injector, uint32_t frame)
{
	struct needed_mapping needed;
	needed.mapping = catalog_stand_in(&injector->catalog, frame, &needed.address);
	vector_push(&injector->needed, needed);
	vector_push(&injector->chain, needed.address);
	return needed.address;
}

/* perf takes a callchain's addresses as they are, so a caller's is moved into its call, to get that line. */
static void add_jit_frame(struct injector *injector, const struct physical_frame *frame)
{
	/* Without a journal nothing is inlined or interpreted. */
	bool is_plain = !frame->gap && !frame->place.code->facts;
	struct expansion expansion =
		is_plain ? (struct expansion){0} : symbolize(&injector->resolver->symbolizer, frame);
	uint64_t address = frame->pc - frame->is_caller;
	injector->has_jit_frames = true;
	for (size_t i = 0; i + 1 < expansion.count; i++)
		add_stand_in(injector, expansion.frames[i]);
	if (!is_plain && (frame->method || frame->gap)) {
		address = add_stand_in(injector, expansion.frames[expansion.count - 1]);
		injector->ip = frame == injector->resolver->stack.frames.items ? address : injector->ip;
		return;
	}
	vector_push(
		&injector->needed,
		(struct needed_mapping){address, catalog_code(&injector->catalog, &frame->place, address)});
	vector_push(&injector->chain, address);
}

static void build_chain(struct injector *injector, struct sample_stamp stamp)
{
	const struct resolver *resolver = injector->resolver;
	uint64_t context = 0;
	injector->chain.count = injector->needed.count = 0;
	injector->has_jit_frames = false;
	injector->ip = injector->input->translator.fields.ip;
	vector_each (frame, &resolver->stack.frames) {
		uint64_t wanted = frame->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		if (context != wanted)
			vector_push(&injector->chain, context = wanted);
		if (frame->place.code || frame->gap) {
			add_jit_frame(injector, frame);
			continue;
		}
		vector_push(&injector->chain,
		            frame->pc - (frame->is_caller && resolver->was_unwound && !frame->in_kernel));
		if (!frame->in_kernel && !frame->place.module)
			perf_view_hide(&injector->view, stamp, *vector_last(&injector->chain));
	}
}

/* In a perf map two functions of one stack may overlap. The one that was covered then gets its address
 * back. */
static void show_mappings(struct injector *injector, struct sample_stamp stamp)
{
	bool changed = false;
	vector_each (needed, &injector->needed)
		changed |= perf_view_show(&injector->view, stamp, needed->address, needed->mapping);
	for (size_t i = 0; changed && i < injector->needed.count; i++) {
		struct needed_mapping needed = injector->needed.items[i];
		uint64_t file_offset = needed.mapping.file_offset + needed.address - needed.mapping.start;
		perf_view_show(&injector->view, stamp, needed.address,
		               (struct shard_mapping){needed.address, 1, file_offset, needed.mapping.shard});
	}
}

/* The sample with our callchain in place of its own, and without a stack copy that we have unwound. */
static void write_with_chain(struct injector *injector, const struct perf_record *record, bool drops_copy)
{
	const struct perf_sample *fields = &injector->input->translator.fields;
	struct perf_span chain = fields->callchain_span,
			 dropped = drops_copy ? fields->user_state_span
	                                      : (struct perf_span){chain.end, chain.end};
	size_t kept_size =
		record->size - (chain.end - chain.start) - (dropped.end - dropped.start) + sizeof(uint64_t);
	size_t count =
		MIN(injector->chain.count,
	            (PERF_RECORD_SIZE_LIMIT - MIN(kept_size, PERF_RECORD_SIZE_LIMIT)) / sizeof(uint64_t));
	struct buffer *out = &injector->record;
	out->size = 0;
	buffer_put(out, record->bytes, chain.start);
	buffer_put_u64(out, count);
	buffer_put(out, injector->chain.items, count * sizeof(uint64_t));
	buffer_put(out, record->bytes + chain.end, dropped.start - chain.end);
	buffer_put(out, record->bytes + dropped.end, record->size - dropped.end);
	if (record->event->sample_type & PERF_SAMPLE_IP)
		buffer_patch(out, fields->ip_at, &injector->ip, sizeof(injector->ip));
	perf_record_end(out, 0);
	if (out->failed)
		alloc_fail();
	perf_writer_add(&injector->writer, out->data, out->size);
}

static void write_sample(struct injector *injector, const struct perf_record *record)
{
	const struct perf_sample *fields = &injector->input->translator.fields;
	struct sample_stamp stamp = {record->event, fields};
	build_chain(injector, stamp);
	show_mappings(injector, stamp);
	bool is_whole = !injector->input->translator.record.sample.is_malformed;
	bool drops_copy = perf_unwound_architecture(&injector->input->reader.header, record->event);
	/* perf unwinds another architecture's copy by itself, and would then show the top frame twice. */
	bool has_chain = (record->event->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	                 (cursor_left(&fields->callchain) || !cursor_left(&fields->stack));
	if (is_whole &&
	    (drops_copy || injector->resolver->was_unwound || (injector->has_jit_frames && has_chain)))
		write_with_chain(injector, record, drops_copy);
	else
		perf_writer_add(&injector->writer, record->bytes, record->size);
}

/* The output has its stacks in itself. */
static void describe_event(const struct perf_header *header, struct perf_event *event)
{
	struct perf_event_attr attr = {0};
	size_t size = MIN(event->attr.size, sizeof(attr));
	memcpy(&attr, event->attr.data, size);
	if (perf_unwound_architecture(header, event))
		perf_describe_plain_callchains(&attr);
	if (attr.config1 == PERF_CONFIG1_IS_UNWOUND)
		attr.config1 = attr.config2 = 0;
	buffer_patch(&event->attr, 0, &attr, size);
}

static void injector_free(struct injector *injector)
{
	perf_writer_close(&injector->writer);
	catalog_free(&injector->catalog);
	perf_view_free(&injector->view);
	vector_free(&injector->chain);
	vector_free(&injector->needed);
	buffer_free(&injector->record);
}

struct error *inject(struct session *session, struct output *output, struct shard_folder *folder,
                     struct inject_totals *totals)
{
	struct perf_source *input = perf_source_of(session->source);
	const struct perf_record *record = &input->record;
	struct perf_header *header = &input->reader.header;
	CLEANUP(injector_free)
	struct injector injector = {&session->resolver, input,
	                            .catalog = {folder, &session->resolver.symbolizer, header}};
	injector.view = (struct perf_view){.writer = &injector.writer, .folder = folder};
	if (header->swap)
		return error_with_remedy(
			error_new(input->source.file->path, "the recording is in the other byte order"),
			"`jitstack convert` reads it, and inject does on a machine of its own kind");
	struct error *error = perf_writer_open(&injector.writer, output);
	if (error)
		return error;
	while (!output->failure && session_next_record(session)) {
		perf_view_follow(&injector.view, record);
		if (record->type == PERF_RECORD_SAMPLE)
			write_sample(&injector, record);
		else
			perf_writer_add(&injector.writer, record->bytes, record->size);
	}
	catalog_flush(&injector.catalog);
	*totals = (struct inject_totals){injector.catalog.function_count, injector.catalog.shard_count};
	vector_each (event, &header->events)
		describe_event(header, *event);
	return perf_writer_finish(&injector.writer, header);
}
