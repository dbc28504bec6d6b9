#include "convert/read/jit/journal.h"

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/read/source/script.h"

const struct framed_format journal_format = {"journal", JOURNAL_MAGIC, JOURNAL_HEADER_SIZE};

struct method_version {
	uint64_t offset;
	struct method *decoded;
};

struct script_version {
	uint64_t offset;
	struct script *decoded;
};

struct error *journal_open(struct journal *journal, const char *path)
{
	*journal = (struct journal){0};
	struct error *error = framed_file_open(&journal->framed, path, &journal_format);
	if (error || journal->framed.version == JOURNAL_VERSION)
		return error;
	file_close(&journal->framed.file);
	return error_with_remedy(error_new(path,
	                                   "the journal has version %u, and this jitstack reads version %d",
	                                   journal->framed.version, JOURNAL_VERSION),
	                         "use the jitstack that came with the agent");
}

static void note_handle(struct journal *journal, uint64_t handle, uint64_t time, uint32_t version)
{
	if (version_map_add(&journal->by_handle, handle, (struct timed_version){time, version}))
		journal->latest_handle_reuse = MAX(journal->latest_handle_reuse, time);
}

static void note_method(struct journal *journal, struct record *record)
{
	uint64_t id = cursor_u64(&record->body), handle = cursor_u64(&record->body);
	uint32_t version = journal->methods.count;
	vector_push(&journal->methods, (struct method_version){record->offset});
	version_map_add(&journal->by_id, id, (struct timed_version){record->time, version});
	if (handle)
		note_handle(journal, handle, record->time, version);
}

static void note_script(struct journal *journal, struct record *record)
{
	vector_push(&journal->by_first_id,
	            (struct script_key){cursor_u64(&record->body), record->time, journal->scripts.count});
	vector_push(&journal->scripts, (struct script_version){record->offset});
}

/* The old handle stays, since frames hold it until the collection ends. Bytecode that we never saw gets a
 * version with no record, so that the new handle loses its previous owner. */
static void note_handle_move(struct journal *journal, struct record *record)
{
	struct versions owners = version_map_all(&journal->by_handle, cursor_u64(&record->body));
	uint32_t version = owners.count ? vector_last(&owners)->version : journal->methods.count;
	if (!owners.count)
		vector_push(&journal->methods, (struct method_version){0});
	note_handle(journal, cursor_u64(&record->body), record->time, version);
}

static void note_unload(struct journal *journal, struct record *record)
{
	uint64_t address = cursor_u64(&record->body);
	uint64_t size = cursor_left(&record->body) ? cursor_u64(&record->body) : 0;
	vector_push(&journal->unloads, (struct journal_unload){record->time, address, size});
}

static void note_facts(struct journal *journal, struct cursor *body)
{
	while (cursor_left(body)) {
		const char *name = cursor_string(body);
		vm_description_add_fact(&journal->description, name, cursor_uleb(body));
	}
}

static void note_regions(struct journal *journal, struct cursor *body)
{
	while (cursor_left(body)) {
		uint64_t start = cursor_uleb(body), size = cursor_uleb(body);
		vm_description_add_region(&journal->description, start, size, cursor_string(body));
	}
}

static void note_record(struct journal *journal, struct record *record)
{
	switch (record->kind) {
	case JOURNAL_METHOD:
		note_method(journal, record);
		break;
	case JOURNAL_SCRIPT:
		note_script(journal, record);
		break;
	case JOURNAL_CODE:
		int_map_set(&journal->code_offsets, cursor_u64(&record->body), record->offset);
		break;
	case JOURNAL_UNLOAD:
		note_unload(journal, record);
		break;
	case JOURNAL_HANDLE_MOVE:
		note_handle_move(journal, record);
		break;
	case JOURNAL_STACK:
	case JOURNAL_SHARED_STACK:
	case JOURNAL_STACK_FRAMES:
		stack_index_add(&journal->stacks, record);
		break;
	case JOURNAL_STACK_BASE:
		stack_index_add_base(&journal->stacks, record);
		break;
	case JOURNAL_THREAD_NAME:
		thread_index_add(&journal->threads, record);
		break;
	case JOURNAL_OBJECT_FATE:
	case JOURNAL_OBJECT_IS_MERGED:
	case JOURNAL_THINNING:
	case JOURNAL_OBJECT_TYPE:
		object_index_add(&journal->objects, record);
		break;
	case JOURNAL_ORIGIN:
		vm_description_read_origin(&journal->description, &record->body);
		break;
	case JOURNAL_MAIN_CLASS:
		vm_description_read_main_class(&journal->description, &record->body);
		break;
	case JOURNAL_LABELS:
	case JOURNAL_LABEL_SWITCH:
	case JOURNAL_SAMPLE_LABELS:
		label_index_add(&journal->labels, record);
		break;
	case JOURNAL_FACTS:
		note_facts(journal, &record->body);
		break;
	case JOURNAL_REGIONS:
		note_regions(journal, &record->body);
		break;
	default: /* from a newer agent */
		break;
	}
}

void journal_index(struct journal *journal, struct warnings *warnings)
{
	size_t unloads = journal->unloads.count, scripts = journal->by_first_id.count;
	struct record_scan scan = record_scan_resume(&journal->framed);
	for (struct record record; record_scan_next(&scan, &record);)
		note_record(journal, &record);
	warnings_add_error(warnings, record_scan_finish(&scan));
	vector_sort_tail_by(&journal->unloads, unloads, time);
	version_map_sort(&journal->by_id);
	version_map_sort(&journal->by_handle);
	if (scripts < journal->by_first_id.count)
		vector_sort_appended(&journal->by_first_id, scripts);
	stack_index_sort(&journal->stacks);
	thread_index_sort(&journal->threads);
}

void journal_retire(struct journal *journal)
{
	vector_free(&journal->unloads);
	version_map_free(&journal->by_handle);
	stack_index_free(&journal->stacks);
	thread_index_free(&journal->threads);
	object_index_free(&journal->objects);
	label_index_free(&journal->labels);
}

void journal_close(struct journal *journal)
{
	journal_retire(journal);
	file_close(&journal->framed.file);
	vector_each (version, &journal->methods)
		method_free(version->decoded);
	vector_each (version, &journal->scripts)
		script_free(version->decoded);
	vector_free(&journal->scripts);
	vector_free(&journal->by_first_id);
	vector_free(&journal->methods);
	version_map_free(&journal->by_id);
	int_map_free(&journal->code_offsets);
	vm_description_free(&journal->description);
}

void journal_index_anew(struct journal *journal, struct warnings *warnings)
{
	struct journal kept = {journal->framed, journal->unloads, journal->description};
	journal->framed.file = (struct file){0};
	journal->unloads = (typeof(journal->unloads)){0};
	journal->description = (struct vm_description){0};
	journal_close(journal);
	*journal = (struct journal){kept.framed};
	file_refresh(&journal->framed.file);
	journal->framed.file.size = kept.framed.scanned;
	journal->framed.scanned = 0;
	journal_index(journal, warnings);
	file_spare_descriptor(&journal->framed.file);
	vector_free(&journal->unloads);
	vm_description_free(&journal->description);
	journal->unloads = kept.unloads;
	journal->description = kept.description;
}

struct code_facts *journal_read_code(const struct journal *journal, uint64_t index, struct warnings *warnings)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	uint64_t offset = int_map_get(&journal->code_offsets, index);
	struct code_facts *facts = offset && framed_file_read(&journal->framed, offset, &storage, &record)
	                                   ? journal_parse_code(&record)
	                                   : NULL;
	if (offset && !facts)
		warnings_add(
			warnings,
			"%s: some code's record is damaged, or inlined more than %d deep, so its inlined frames are missing",
			journal->framed.file.path, JOURNAL_DEEPEST_INLINING);
	return facts;
}

/* A script's functions have the 2^32 ids from its first one on. */
static struct script_version *find_script_version(const struct journal *journal, uint64_t method_id,
                                                  uint64_t time)
{
	const struct script_key *keys = journal->by_first_id.items;
	size_t end = vector_count_up_to(&journal->by_first_id, first_id, method_id);
	if (!end || method_id - keys[end - 1].first_id > UINT32_MAX)
		return NULL;
	size_t first = keys[end - 1].first_id
	                       ? array_count_up_to(keys, end, first_id, keys[end - 1].first_id - 1)
	                       : 0;
	size_t passed = array_count_up_to(keys + first, end - first, time, time);
	return passed ? &journal->scripts.items[keys[first + passed - 1].version] : NULL;
}

struct script *journal_read_script(const struct journal *journal, size_t number)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	return framed_file_read(&journal->framed, journal->scripts.items[number].offset, &storage, &record)
	               ? script_parse(&record)
	               : NULL;
}

static const struct script *find_script(struct journal *journal, uint64_t method_id, uint64_t time)
{
	struct script_version *version = find_script_version(journal, method_id, time);
	if (version && !version->decoded)
		version->decoded = journal_read_script(journal, version - journal->scripts.items);
	return version ? version->decoded : NULL;
}

static const struct method *decode(struct journal *journal, const struct timed_version *key)
{
	if (!key)
		return NULL;
	struct method_version *version = &journal->methods.items[key->version];
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	if (version->decoded || !version->offset ||
	    !framed_file_read(&journal->framed, version->offset, &storage, &record))
		return version->decoded;
	version->decoded = journal_parse_method(&record);
	if (version->decoded)
		version->decoded->script = find_script(journal, version->decoded->id, record.time);
	return version->decoded;
}

const struct method *journal_method(struct journal *journal, uint64_t id, uint64_t time)
{
	return decode(journal, version_map_find(&journal->by_id, id, time));
}

struct method_records journal_method_records(const struct journal *journal, uint64_t id, uint64_t time)
{
	const struct timed_version *found = version_map_find(&journal->by_id, id, time);
	if (!found)
		return (struct method_records){0};
	const struct script_version *script = find_script_version(journal, id, found->time);
	return (struct method_records){journal->methods.items[found->version].offset,
	                               script ? script->offset : 0};
}

bool journal_method_time(const struct journal *journal, const struct method *method, uint64_t *time)
{
	struct versions versions = version_map_all(&journal->by_id, method->id);
	for (size_t i = versions.count; i--;) {
		if (journal->methods.items[versions.items[i].version].decoded == method) {
			*time = versions.items[i].time;
			return true;
		}
	}
	return false;
}

const struct method *journal_running_method(struct journal *journal, uint64_t handle, uint64_t bytecode,
                                            uint64_t time)
{
	const struct method *method = decode(journal, version_map_find(&journal->by_handle, handle, time));
	return method && method_has_bytecode(method, bytecode) ? method : NULL;
}
