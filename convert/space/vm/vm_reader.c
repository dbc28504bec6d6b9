#include "convert/space/vm/vm_reader.h"

/* Stands in the table for a method that cannot be read. */
static struct method no_method;

struct vm_reader *vm_reader_open(struct snapshot_memory *memory, struct warnings *warnings)
{
	struct vm_reader *reader = NULL;
	for (enum runtime_id id = 0; !reader && id < RUNTIME_COUNT; id++)
		if (runtime_table[id]->open_reader)
			reader = runtime_table[id]->open_reader(memory, warnings);
	return reader;
}

static struct vm_reader *reader_of(const struct code_source *source)
{
	return (struct vm_reader *)source;
}

static const struct method *find_method(const struct code *code, uint64_t id)
{
	return vm_reader_method(reader_of(code->source), id);
}

static const struct method *find_running_method(const struct code_source *source,
                                                const struct method_query *query)
{
	return reader_of(source)->ops->running_method(reader_of(source), query);
}

static void note_identity(struct vm_reader *reader, const struct code *code)
{
	if (reader->memory->runs_on)
		*vector_slot(&reader->code_identities, code->id) = reader->ops->identify_code(reader, code);
}

static void introduce(struct code *code, uint64_t closure)
{
	struct vm_reader *reader = reader_of(code->source);
	if (!reader->ops->introduce || code->facts->method_id)
		return;
	reader->ops->introduce(reader, code, closure);
	note_identity(reader, code);
}

void vm_reader_init(struct vm_reader *reader, const struct vm_reader_ops *ops, enum runtime_id runtime,
                    struct snapshot_memory *memory, const struct vm_file *file)
{
	static const struct code_source_ops source_ops = {
		.method = find_method, .running_method = find_running_method, .introduce = introduce};
	*reader = (struct vm_reader){code_source_empty(), ops, memory, *file};
	reader->source.ops = &source_ops;
	reader->source.runtime = runtime;
	reader->source.machine = elf_file_machine(file->elf);
	reader->source.description = &reader->description;
}

static void release_method(void *method)
{
	if (method != &no_method)
		method_free(method);
}

void vm_reader_free(struct vm_reader *reader)
{
	if (!reader)
		return;
	if (reader->ops->release)
		reader->ops->release(reader);
	code_source_free_codes(&reader->source);
	int_map_free_pointers(&reader->methods, release_method);
	int_map_free(&reader->method_identities);
	vector_each (method, &reader->replaced_methods)
		release_method(*method);
	vector_free(&reader->replaced_methods);
	vector_free(&reader->code_identities);
	vector_free(&reader->replaced);
	range_map_free(&reader->code_by_address);
	vm_description_free(&reader->description);
	free(reader);
}

static struct code *find_known_code(struct vm_reader *reader, uint64_t address)
{
	const struct range *known = range_map_find(&reader->code_by_address, address);
	struct code *code = known ? known->owner : NULL;
	if (!code || !reader->memory->runs_on || code_is_permanent(code) ||
	    reader->ops->identify_code(reader, code) == reader->code_identities.items[code->id])
		return code;
	range_map_evict(&reader->code_by_address, known->start, known->end);
	vector_push(&reader->replaced, code);
	return NULL;
}

struct code *vm_reader_find_code(struct vm_reader *reader, uint64_t address, const struct module *module,
                                 uint64_t *offset)
{
	if (module && module != reader->file.module)
		return NULL;
	struct code *code = find_known_code(reader, address);
	if (!code && (code = reader->ops->read_code(reader, address, module ? *offset : 0)))
		note_identity(reader, code);
	if (code)
		*offset = address - code->address;
	return code;
}

uint64_t vm_reader_entry(struct vm_reader *reader, const struct code *code)
{
	return reader->ops->entry ? reader->ops->entry(reader, code) : code->address;
}

static void drop_method_if_replaced(struct vm_reader *reader, uint64_t id)
{
	uint64_t identity = reader->ops->identify_method(reader, id) | 1;
	if (int_map_get(&reader->method_identities, id) == identity)
		return;
	if (int_map_get(&reader->methods, id))
		vector_push(&reader->replaced_methods, int_map_get_pointer(&reader->methods, id));
	int_map_set(&reader->methods, id, 0);
	int_map_set(&reader->method_identities, id, identity);
}

const struct method *vm_reader_method(struct vm_reader *reader, uint64_t id)
{
	if (reader->memory->runs_on)
		drop_method_if_replaced(reader, id);
	struct method *method = int_map_get_pointer(&reader->methods, id);
	if (!method)
		int_map_set_pointer(&reader->methods, id,
		                    method = reader->ops->read_method(reader, id) ?: &no_method);
	return method == &no_method ? NULL : method;
}

struct code *vm_reader_add_code(struct vm_reader *reader, uint64_t start, uint64_t size, const char *name,
                                enum journal_code_role role)
{
	struct code_facts facts = unknown_code_facts;
	facts.role = role;
	facts.tier = xstrdup("");
	struct code code = {.id = reader->source.codes.count,
	                    .source = &reader->source,
	                    .name = xstrdup(name),
	                    .address = start,
	                    .size = size,
	                    .bytes = snapshot_memory_copy(reader->memory, start, size),
	                    .facts = xmemdup(&facts, sizeof(facts))};
	struct code *added = vector_push(&reader->source.codes, xmemdup(&code, sizeof(code)));
	range_map_replace(&reader->code_by_address, (struct range){start, range_end(start, size), added});
	return added;
}
