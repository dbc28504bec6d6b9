#include "convert/record/outside/outside_files.h"

#include "common/base/hash.h"
#include "convert/io/file.h"
#include "convert/read/source/script.h"

/* A script's methods have its number in the upper half of their ids. Other methods have the top bit. */
enum { SCRIPT_SHIFT = 32 };
#define WITHOUT_SCRIPT (1ULL << 62)

void outside_files_start(struct outside_files *files, int32_t pid, int dump_fd, int journal_fd,
                         enum journal_runtime runtime)
{
	uint64_t time = clock_now();
	*files = (struct outside_files){pid, dump_fd, journal_fd};
	jitdump_put_header(&files->dump, time, pid);
	journal_put_header(&files->journal, time, pid, runtime);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
	return text ? hash_bytes(text, strlen(text), seed) : seed;
}

static uint64_t put_script(struct outside_files *files, const struct script *script, uint64_t time)
{
	uint64_t key = hash_text(script->name, script->facts.fingerprint),
		 first = int_map_get(&files->scripts, key);
	if (first)
		return first;
	first = (uint64_t)(files->scripts.count + 1) << SCRIPT_SHIFT;
	int_map_set(&files->scripts, key, first);
	journal_put_script(&files->journal, time, first, &script->facts, script->name, script->text);
	return first;
}

static uint64_t hash_method(const struct method *method, uint64_t handle)
{
	const uint64_t numbers[] = {handle, method->bytecode_start, method->bytecode_size, method->start_line,
	                            method->start_column};
	uint64_t hash = hash_bytes(numbers, sizeof(numbers), 0);
	if (method->rows.count)
		hash = hash_bytes(method->rows.items, method->rows.count * sizeof(*method->rows.items), hash);
	return hash_text(method->name, hash_text(method->signature, hash_text(method->file, hash)));
}

/* The texts end with the last string that a row refers to. */
static size_t size_of_texts(const struct method *method)
{
	uint32_t last = 0;
	vector_each (row, &method->rows) {
		uint32_t last_file = MAX(row->origin.file, row->origin.call_file);
		last = MAX(last, MAX(last_file, row->origin.function));
	}
	return method->texts ? last + strlen(method->texts + last) + 1 : 0;
}

static void put_method(struct buffer *journal, const struct method *method, struct method_entry entry,
                       uint64_t time)
{
	VECTOR(struct line_row) rows = {0};
	vector_each (row, &method->rows)
		vector_push(&rows, (struct line_row){row->position, row->line, .column = row->column,
		                                     .origin = row->origin});
	entry.rows = rows.items;
	entry.row_count = rows.count;
	entry.texts = method->texts;
	entry.texts_size = size_of_texts(method);
	journal_put_method(journal, time, &entry);
	vector_free(&rows);
}

uint64_t outside_files_put_method(struct outside_files *files, const struct method *method, uint64_t handle,
                                  uint64_t time)
{
	if (!method)
		return 0;
	uint64_t hash = hash_method(method, handle);
	uint64_t id = method->script ? put_script(files, method->script, time) | (uint32_t)hash
	                             : WITHOUT_SCRIPT | hash % WITHOUT_SCRIPT;
	if (int_map_get(&files->methods, handle ?: id) == id)
		return id;
	int_map_set(&files->methods, handle ?: id, id);
	put_method(&files->journal, method,
	           (struct method_entry){id, handle, method->bytecode_start, method->bytecode_size,
	                                 method->name, method->signature ?: "", method->file ?: "",
	                                 method->start_line, method->start_column},
	           time);
	return id;
}

void outside_files_forget_methods(struct outside_files *files)
{
	int_map_free(&files->methods);
}

static bool write_out(int fd, struct buffer *records)
{
	size_t size = records->size;
	records->size = 0;
	return !records->failed && (!size || write_fully(fd, records->data, size));
}

/* A load's facts must be there by the time that the load is read. */
bool outside_files_flush(struct outside_files *files)
{
	return write_out(files->journal_fd, &files->journal) && write_out(files->dump_fd, &files->dump);
}
