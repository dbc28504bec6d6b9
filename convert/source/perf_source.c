#include "convert/source/perf_source.h"

#include "common/base/text.h"

/* The command line is stored as a count of words, and then each word after its size. */
static bool made_by_jitstack(const struct perf_header *header)
{
	const struct buffer *words = &header->features[PERF_FEATURE_COMMAND_LINE].bytes;
	const size_t start = 2 * sizeof(uint32_t);
	AUTO_FREE char *program =
		words->size > start ? xmemdup(words->data + start, words->size - start) : NULL;
	return program && strstr(path_last_part(program), "jitstack");
}

static const struct source_record *next_record(struct record_source *source)
{
	struct perf_source *perf = perf_source_of(source);
	if (!perf->is_at_end && perf_reader_next(&perf->reader, &perf->record)) {
		source->folder = perf_reader_folder(&perf->reader);
		return switch_waits_follow(&perf->waits, &perf->record,
		                           perf_translate(&perf->translator, &perf->record));
	}
	perf->is_at_end = true;
	perf->record = (struct perf_record){0};
	return switch_waits_finish(&perf->waits, perf->translator.latest_time);
}

static void tell_progress(const struct record_source *source, uint64_t *done, uint64_t *total)
{
	perf_reader_progress(&((const struct perf_source *)source)->reader, done, total);
}

static void free_source(struct record_source *source)
{
	struct perf_source *perf = perf_source_of(source);
	perf_translator_free(&perf->translator);
	switch_waits_free(&perf->waits);
	perf_reader_close(&perf->reader);
	free(perf);
}

struct error *perf_source_open(struct record_source **source, const char *path, struct warnings *warnings)
{
	static const struct record_source_ops ops = {next_record, tell_progress, free_source};
	struct perf_source *perf = xcalloc(1, sizeof(*perf));
	struct perf_reader *reader = &perf->reader;
	struct error *error = perf_reader_open(reader, path, warnings);
	if (error) {
		free_source(&perf->source);
		return error;
	}
	perf->translator.header = &reader->header;
	perf->source = (struct record_source){&ops, &reader->streams.items->file, perf_reader_folder(reader),
	                                      &reader->header.provenance, made_by_jitstack(&reader->header)};
	*source = &perf->source;
	return NULL;
}
