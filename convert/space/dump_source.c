/* A jitdump as a source of code, with the journal beside it if it has one. */
#include "common/base/text.h"
#include "convert/io/zstd_reader.h"
#include "convert/space/code.h"

struct dump_source {
	struct code_source source;
	struct jitdump dump;
	struct journal journal;
};

static void read_code(struct code *code, size_t index)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	const struct code_source *source = code->source;
	const struct jitdump_entry *entry = &source->dump->entries.items[index];
	struct record record;
	struct jitdump_load load;
	code->address = entry->address;
	code->size = entry->size;
	bool read = code_read_record(code, entry->offset, &storage, &record) &&
	            jitdump_parse_load(&record, &load) && load.size == code->size;
	code->entry = xmemdup(entry, sizeof(*entry));
	code->name = read ? xmemdup(load.name, load.name_length) : xstrdup("");
	code->bytes = read && load.code ? xmemdup(load.code, load.size) : NULL;
	if (source->journal)
		code->facts = journal_read_code(source->journal, entry->index, source->warnings);
}

static struct range place(struct code_slot *slot, const struct range_map *live)
{
	return jitdump_entry_range(code_slot_entry(slot), slot, live);
}

static const struct method *find_method(const struct code *code, uint64_t id)
{
	return code->source->journal ? journal_method(code->source->journal, id, code->entry->time) : NULL;
}

static const struct method *find_running_method(const struct code_source *source,
                                                const struct method_query *query)
{
	return source->journal && query->time < source->end.time
	               ? journal_running_method(source->journal, query->handle, query->bytecode, query->time)
	               : NULL;
}

static void index_dump(struct dump_source *own)
{
	struct code_source *source = &own->source;
	own->dump.framed.may_grow = source->may_grow;
	jitdump_index(&own->dump, source->warnings);
	file_spare_descriptor(&own->dump.framed.file);
	code_source_add_entries(source, own->dump.entries.count - source->entry_count);
}

static void index_journal(struct dump_source *own)
{
	own->journal.framed.may_grow = own->source.may_grow;
	journal_index(&own->journal, own->source.warnings);
	file_spare_descriptor(&own->journal.framed.file);
	/* Our agents' rows have no bias, though the few tables that a recording keeps may look so. */
	own->dump.row_bias = 0;
	/* An agent notes its end by overwriting the first record. */
	struct journal_end end = journal_read_end(&own->journal.framed);
	if (end.cause)
		own->source.end = end;
}

static void note_losses(struct dump_source *own)
{
	struct code_source *source = &own->source;
	source->lost_from = MIN(source->lost_from, own->journal.framed.lost_from ?: UINT64_MAX);
	/* Other producers leave a cut record whenever they are killed. See process_note_unknown_code. */
	if (source->journal || !own->dump.framed.is_cut)
		source->lost_from = MIN(source->lost_from, own->dump.framed.lost_from ?: UINT64_MAX);
}

/* An agent writes its journal before its dump. Reading them the other way round means that each load has its
 * facts. */
static bool catch_up(struct code_source *source)
{
	struct dump_source *own = (struct dump_source *)source;
	uint64_t scanned = own->dump.framed.scanned + own->journal.framed.scanned;
	uint64_t end = source->end.time, lost_from = source->lost_from;
	if (file_refresh(&own->dump.framed.file))
		index_dump(own);
	if (source->journal && file_refresh(&own->journal.framed.file))
		index_journal(own);
	note_losses(own);
	return own->dump.framed.scanned + own->journal.framed.scanned != scanned || source->end.time != end ||
	       source->lost_from != lost_from;
}

static void retire(struct code_source *source)
{
	struct dump_source *own = (struct dump_source *)source;
	vector_free(&own->dump.entries);
	journal_retire(&own->journal);
	/* A recorder outlives any number of processes. */
	file_release_descriptor(&own->dump.framed.file);
	file_release_descriptor(&own->journal.framed.file);
}

static void free_source(struct code_source *source)
{
	struct dump_source *own = (struct dump_source *)source;
	journal_close(&own->journal);
	jitdump_close(&own->dump);
	free(own);
}

/* A dump without a journal is no error. */
static struct error *open_journal(struct dump_source *own)
{
	struct code_source *source = &own->source;
	bool is_compressed = text_ends_with(source->path, ".dump" ZSTD_SUFFIX);
	const char *dump_suffix = is_compressed ? ".dump" ZSTD_SUFFIX : ".dump";
	size_t stem =
		strlen(source->path) - (text_ends_with(source->path, dump_suffix) ? strlen(dump_suffix) : 0);
	AUTO_FREE char *path =
		xformat("%.*s.journal%s", (int)stem, source->path, is_compressed ? ZSTD_SUFFIX : "");
	if (!is_regular_file(path))
		return NULL;
	struct error *error = journal_open(&own->journal, path);
	if (error)
		return error;
	if (own->journal.framed.time != own->dump.framed.time) {
		file_close(&own->journal.framed.file);
		return error_new(path,
		                 "the journal is from another run than the dump beside it, and is left out");
	}
	source->journal = &own->journal;
	source->description = &own->journal.description;
	source->runtime = runtime_of_journal(own->journal.framed.subject);
	index_journal(own);
	return NULL;
}

struct error *dump_source_open(struct code_source **source, struct code_source shared)
{
	static const struct code_source_ops ops = {
		.read_code = read_code,
		.place = place,
		.free = free_source,
		.method = find_method,
		.running_method = find_running_method,
		.catch_up = catch_up,
		.retire = retire,
	};
	struct jitdump dump;
	struct error *error = jitdump_open(&dump, shared.path);
	if (error)
		return error;
	struct dump_source *own = xcalloc(1, sizeof(*own));
	*own = (struct dump_source){shared, dump};
	own->source.ops = &ops;
	own->source.machine = dump.framed.subject;
	own->source.dump = &own->dump;
	own->source.timeline = &own->dump.entries;
	index_dump(own);
	warnings_add_error(shared.warnings, open_journal(own));
	note_losses(own);
	*source = &own->source;
	return NULL;
}
