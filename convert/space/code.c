#include "convert/space/code.h"

#include "common/base/text.h"
#include "convert/space/vm/vm_reader.h"

static const char dump_suffix[] = ".dump";
static const struct vm_description no_description;

static void open_journal(struct code_source *source, struct warnings *warnings)
{
	int stem = (int)(strlen(source->path) -
	                 (text_ends_with(source->path, dump_suffix) ? strlen(dump_suffix) : 0));
	AUTO_FREE char *path = xformat("%.*s.journal", stem, source->path);
	struct journal journal;
	if (!is_regular_file(path))
		return;
	struct error *error = journal_open(&journal, path);
	if (!error && journal.framed.time != source->dump.framed.time) {
		error = error_new(path,
		                  "the journal is from another run than the dump beside it, and is left out");
		journal_close(&journal);
	}
	if (error) {
		warnings_add_error(warnings, error);
		return;
	}
	journal_index(&journal, warnings);
	file_spare_descriptor(&journal.framed.file);
	source->journal = xmemdup(&journal, sizeof(journal));
	source->description = &source->journal->description;
	source->runtime = runtime_of_journal(journal.framed.subject);
	source->lost_from = journal.framed.lost_from ?: UINT64_MAX;
	struct journal_end end = journal_read_end(&journal.framed);
	if (end.cause)
		source->end = end;
}

/* A line counts from the last look that did not see it: the code that it replaces died long before. */
static void time_map_lines(struct code_source *source)
{
	warnings_add_error(source->warnings, map_times_read(&source->map_times, source->path));
	for (size_t i = 0; source->map_times.count && i < source->map.entries.count; i++) {
		const struct perf_map_entry *line = &source->map.entries.items[i];
		vector_push(&source->dump.entries,
		            (struct jitdump_entry){
				    .time = map_times_find(&source->map_times, line->offset)->after,
				    .address = line->address,
				    .size = MIN(line->size, INT32_MAX)});
	}
}

struct code_source *code_source_open(const char *path, uint32_t *next_code_id, struct warnings *warnings)
{
	struct code_source *source = xcalloc(1, sizeof(*source));
	source->path = xstrdup(path);
	source->runtime = RUNTIME_JIT;
	source->warnings = warnings;
	source->description = &no_description;
	source->end.time = source->lost_from = UINT64_MAX;
	source->next_code_id = next_code_id;
	source->is_map = text_ends_with(path, ".map") || text_ends_with(path, ".map.gz");
	struct error *error =
		source->is_map ? perf_map_read(&source->map, path) : jitdump_open(&source->dump, path);
	if (error) {
		warnings_add_error(warnings, error);
		code_source_free(source);
		return NULL;
	}
	if (source->is_map) {
		perf_map_warn(&source->map, path, warnings);
		time_map_lines(source);
	} else {
		jitdump_index(&source->dump, warnings);
		file_spare_descriptor(&source->dump.framed.file);
		open_journal(source, warnings);
		/* Other producers leave a cut record whenever they are killed. See process_note_unknown_code.
		 */
		if (source->journal || !source->dump.framed.is_cut)
			source->lost_from =
				MIN(source->lost_from, source->dump.framed.lost_from ?: UINT64_MAX);
	}
	source->slot_count = source->is_map ? source->map.entries.count : source->dump.entries.count;
	source->slots = xreallocarray(NULL, source->slot_count, sizeof(*source->slots));
	for (size_t i = 0; i < source->slot_count; i++)
		source->slots[i] = (struct code_slot){source, NULL};
	return source;
}

const struct method *code_source_running_method(const struct code_source *source, struct method_query query)
{
	if (source->vm)
		return source->vm->ops->running_method(source->vm, &query);
	return source->journal && query.time < source->end.time
	               ? journal_running_method(source->journal, query.handle, query.bytecode, query.time)
	               : NULL;
}

const struct method *code_method(const struct code *code, uint64_t id)
{
	return code->source->vm ? vm_reader_method(code->source->vm, id)
	                        : journal_method(code->source->journal, id, code->entry->time);
}

void code_introduce(struct code *code, uint64_t closure)
{
	struct vm_reader *vm = code->source->vm;
	if (vm && vm->ops->introduce && !code->facts->method_id)
		vm->ops->introduce(vm, code, closure);
}

bool code_is_permanent(const struct code *code)
{
	const struct runtime *own = runtime_table[code->source->runtime];
	if (own->is_permanent)
		return own->is_permanent(code);
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++) {
		const struct runtime *runtime = runtime_table[id];
		if (runtime->has_distinct_names && runtime->is_permanent && runtime->is_permanent(code))
			return true;
	}
	return false;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	code_facts_free(code->facts);
	free(code->bytes);
	free(code->name);
	free(code);
}

void code_source_free(struct code_source *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->slot_count; i++)
		code_free(source->slots[i].code);
	if (source->journal)
		journal_close(source->journal);
	range_map_free(&source->last_owners);
	range_map_free(&source->contested);
	jitdump_close(&source->dump);
	perf_map_free(&source->map);
	vector_free(&source->map_times);
	free(source->journal);
	free(source->slots);
	free(source->path);
	free(source);
}

const struct jitdump_entry *code_slot_entry(const struct code_slot *slot)
{
	const struct jitdump *dump = &slot->source->dump;
	return dump->entries.count ? &dump->entries.items[slot - slot->source->slots] : NULL;
}

uint64_t code_slot_known_since(const struct code_slot *slot)
{
	const struct code_source *source = slot->source;
	if (!source->map_times.count)
		return 0;
	return map_times_find(&source->map_times, source->map.entries.items[slot - source->slots].offset)->by;
}

bool code_read_record(const struct code *code, uint64_t offset, struct buffer *storage, struct record *record)
{
	return offset && framed_file_read(&code->source->dump.framed, offset, storage, record);
}

static void read_load(struct code *code)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	struct jitdump_load load;
	code->address = code->entry->address;
	code->size = code->entry->size;
	bool read = code_read_record(code, code->entry->offset, &storage, &record) &&
	            jitdump_parse_load(&record, &load) && load.size == code->size;
	code->name = read ? xmemdup(load.name, load.name_length) : xstrdup("");
	code->bytes = read && load.code ? xmemdup(load.code, load.size) : NULL;
	code->facts = code->source->journal ? journal_read_code(code->source->journal, code->entry->index,
	                                                        code->source->warnings)
	                                    : NULL;
}

struct code *code_slot_code(struct code_slot *slot)
{
	if (slot->code)
		return slot->code;
	struct code_source *source = slot->source;
	struct code *code = slot->code = xcalloc(1, sizeof(*code));
	code->id = (*source->next_code_id)++;
	code->source = source;
	if (!source->is_map) {
		code->entry = code_slot_entry(slot);
		read_load(code);
		return code;
	}
	const struct perf_map_entry *line = &source->map.entries.items[slot - source->slots];
	code->name = xstrdup(line->name);
	code->address = line->address;
	code->size = line->size;
	code->name_may_be_cut = line->looks_cut;
	return code;
}
