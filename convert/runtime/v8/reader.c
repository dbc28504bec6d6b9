/* Reads V8's code and functions from its memory, whichever isolate they belong to. A function's id is its
 * SharedFunctionInfo. */
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/vm/v8/v8_strings.h"
#include "common/vm/v8/v8_tiers.h"
#include "convert/read/source/script.h"
#include "convert/runtime/v8/builtins.h"
#include "convert/runtime/v8/hooks.h"
#include "convert/runtime/v8/threads.h"

#define VERSION_SYMBOL "_ZN2v88internal7Version15version_string_E"

enum { LARGEST_CODE = 1 << 23, MOST_HELD_PAGES = 2048 };

struct v8_reader {
	struct vm_reader reader;
	struct v8 vm;
	struct v8_builtins builtins;
	struct code_map map;
	struct int_map line_ends; /* from a source to a buffer */
	struct int_map functions; /* by their bytecode, which does not point back at them */
	struct int_map known_scripts;
	struct int_map scripts; /* to a struct script, for those that files are compared with */
	size_t held_pages;
	uint64_t held_generation; /* of the memory, when those were counted */
};

/* In a process that runs on, another string may come to have the address. Its length or its start will
 * differ. */
static uint64_t key_of_source(const struct v8_reader *own, uint64_t source)
{
	uint64_t head[4] = {0};
	memory_read(own->vm.memory, source - V8_POINTER_TAG, head, sizeof(head));
	return hash_bytes(head, sizeof(head), source);
}

static const struct buffer *count_lines(void *context, uint64_t source)
{
	struct v8_reader *own = context;
	uint64_t key = key_of_source(own, source);
	struct buffer *ends = int_map_get_pointer(&own->line_ends, key);
	if (!ends) {
		int_map_set_pointer(&own->line_ends, key, ends = xcalloc(1, sizeof(*ends)));
		v8_put_line_ends(&own->vm, source, ends);
	}
	return ends;
}

static const struct script *read_script(struct v8_reader *own, const struct v8_script *found)
{
	CLEANUP(buffer_free) struct buffer name = {0}, text = {0};
	struct script_facts facts;
	uint64_t key = hash_word(found->object) ^ found->id;
	struct script *script = int_map_get_pointer(&own->scripts, key);
	if (!script && v8_describe_script(&own->vm, found, &facts, &name, &text))
		int_map_set_pointer(&own->scripts, key,
		                    script = script_new(&facts, buffer_string(&name), buffer_string(&text)));
	return script;
}

static struct method *read_method(struct vm_reader *reader, uint64_t id)
{
	const struct v8 *vm = &((struct v8_reader *)reader)->vm;
	CLEANUP(buffer_free) struct buffer name = {0}, file = {0}, rows = {0}, scratch = {0};
	struct v8_script script;
	if (!v8_function_script(vm, id, &script))
		return NULL;
	uint64_t bytecode = v8_function_bytecode(vm, id);
	v8_put_function_name(vm, id, &name);
	v8_put_script_name(vm, &script, &file);
	v8_put_bytecode_rows(vm, bytecode, &script, &rows, &scratch);
	struct v8_location start = v8_locate(vm, &script, v8_function_start(vm, id));
	struct method *method = method_from_parts(id, &name, NULL, &file, &rows);
	method->script = read_script((struct v8_reader *)reader, &script);
	method->handle = bytecode;
	method->bytecode_size = bytecode ? v8_bytecodes(vm, bytecode).count : 0;
	method->start_line = start.line;
	method->start_column = start.column;
	return method;
}

static const struct method *running_method(struct vm_reader *reader, const struct method_query *query)
{
	const struct method *method = vm_reader_method(
		reader, v8_closure_function(&((struct v8_reader *)reader)->vm, query->closure));
	return method && method->handle && method->handle == query->handle ? method : NULL;
}

static void map_code(struct v8_reader *own, struct code *code, const struct v8_code *found, uint64_t function)
{
	code->facts->method_id = function;
	bool is_x86_64 = own->reader.memory->snapshot->architecture->elf_machine == EM_X86_64;
	code_map_reset(&own->map, &own->vm, NULL, false);
	if (!map_compiled_function(&own->map,
	                           &(struct compiled_function){function, found->object, code->address,
	                                                       is_x86_64 ? code->bytes : NULL, code->size,
	                                                       found->tier}))
		alloc_fail();
	code_facts_set_tables(code->facts, &own->map.scopes, &own->map.ranges);
}

static void introduce(struct vm_reader *reader, struct code *code, uint64_t closure)
{
	struct v8_reader *own = (struct v8_reader *)reader;
	uint64_t function = v8_closure_function(&own->vm, closure),
		 bytecode = function ? v8_function_bytecode(&own->vm, function) : 0;
	struct v8_code found;
	if (bytecode && v8_describe_code(&own->vm, code->address, &found) &&
	    v8_baseline_bytecode(&own->vm, found.object) == bytecode)
		map_code(own, code, &found, function);
}

static uint64_t function_of(const struct v8_reader *own, const struct v8_code *found)
{
	return found->tier == V8_SPARKPLUG
	               ? int_map_get(&own->functions, v8_baseline_bytecode(&own->vm, found->object))
	               : found->function;
}

static struct code *add_heap_code(struct v8_reader *own, uint64_t start, const struct v8_code *found)
{
	if (found->tier == V8_IGNITION)
		return vm_reader_add_code(&own->reader, start, found->size,
		                          "Stub:[regular expression or wrapper]", JOURNAL_CODE_STUB);
	struct code *code = vm_reader_add_code(&own->reader, start, found->size, "", JOURNAL_CODE_METHOD);
	free(code->facts->tier);
	code->facts->tier = xstrdup(v8_tier_name(found->tier));
	if (function_of(own, found))
		map_code(own, code, found, function_of(own, found));
	return code;
}

/* Nothing leads from an instruction to its code's header, except that it is the nearest one before. */
static struct code *read_heap_code(struct v8_reader *own, uint64_t address)
{
	const struct mapped_region *mapping = snapshot_mapping(own->reader.memory->snapshot, address);
	uint64_t lowest = address - MIN(address - (mapping ? mapping->start : address), LARGEST_CODE);
	struct v8_code found;
	for (uint64_t start = address - address % V8_CODE_ALIGNMENT; start > lowest;
	     start -= V8_CODE_ALIGNMENT)
		if (v8_describe_code(&own->vm, start, &found))
			return address - start < found.size && found.size < LARGEST_CODE
			               ? add_heap_code(own, start, &found)
			               : NULL;
	return NULL;
}

/* V8 may map its builtins a second time, near the code that calls them. */
static struct code *read_builtin(struct v8_reader *own, uint64_t address, uint64_t file_offset)
{
	uint64_t in_file;
	const struct v8_builtin *builtin = elf_file_address(own->reader.file.elf, file_offset, &in_file)
	                                           ? v8_builtins_find(&own->builtins, in_file)
	                                           : NULL;
	if (!builtin)
		return NULL;
	AUTO_FREE char *name = v8_builtin_code_name(builtin);
	return vm_reader_add_code(&own->reader, address - (in_file - builtin->start), builtin->size, name,
	                          v8_builtin_role(builtin));
}

static struct code *read_code(struct vm_reader *reader, uint64_t address, uint64_t file_offset)
{
	struct v8_reader *own = (struct v8_reader *)reader;
	return file_offset ? read_builtin(own, address, file_offset) : read_heap_code(own, address);
}

/* No two scripts of an isolate have the same id. */
static uint64_t identify_method(struct vm_reader *reader, uint64_t id)
{
	const struct v8 *vm = &((struct v8_reader *)reader)->vm;
	struct v8_script script;
	if (!id || !v8_function_script(vm, id, &script))
		return 0;
	const uint64_t identity[] = {script.id, v8_function_start(vm, id), v8_function_bytecode(vm, id)};
	return hash_bytes(identity, sizeof(identity), 0);
}

static uint64_t identify_code(struct vm_reader *reader, const struct code *code)
{
	const struct v8 *vm = &((struct v8_reader *)reader)->vm;
	struct v8_code found;
	if (!v8_describe_code(vm, code->address, &found))
		return 0;
	const uint64_t identity[] = {found.object, found.size, found.tier,
	                             found.tier == V8_SPARKPLUG ? v8_baseline_bytecode(vm, found.object)
	                                                        : found.function,
	                             identify_method(reader, code->facts->method_id)};
	return hash_bytes(identity, sizeof(identity), 0);
}

static void learn_script(struct v8_reader *own, uint64_t function)
{
	struct v8_script script;
	if (!v8_function_script(&own->vm, function, &script) ||
	    int_map_get(&own->known_scripts, script.object))
		return;
	int_map_set(&own->known_scripts, script.object, true);
	struct v8_array functions = v8_script_functions(&own->vm, script.object);
	for (uint64_t i = 0; i < MIN(functions.count, LARGEST_CODE); i++) {
		uint64_t sibling = v8_function(&own->vm, v8_element(&own->vm, functions, i));
		uint64_t bytecode = sibling ? v8_function_bytecode(&own->vm, sibling) : 0;
		if (bytecode)
			int_map_set(&own->functions, bytecode, sibling);
	}
}

struct listed_code {
	uint64_t start;
	struct v8_code code;
};

struct listing {
	VECTOR(struct listed_code) found;
};

static void note_code(void *listing, uint64_t start, const struct v8_code *code)
{
	if (code->tier != V8_IGNITION && code->size < LARGEST_CODE)
		vector_push(&((struct listing *)listing)->found, (struct listed_code){start, *code});
}

/* Sparkplug's code is named by way of the scripts that are on a stack, or have some optimised function. */
static void each_code(struct vm_reader *reader, vm_code_visitor *visit, void *context)
{
	struct v8_reader *own = (struct v8_reader *)reader;
	struct listing listing = {0};
	vector_each (mapping, &reader->memory->snapshot->mappings)
		if (mapping->executable && !range_map_find(&reader->memory->files, mapping->start))
			v8_each_code(&own->vm, mapping->start, mapping->start + mapping->size, note_code,
			             &listing);
	for (size_t i = 0; i < reader->methods.capacity; i++)
		if (reader->methods.entries[i].value)
			learn_script(own, reader->methods.entries[i].key);
	vector_each (found, &listing.found)
		learn_script(own, found->code.function);
	vector_each (found, &listing.found) {
		uint64_t function = function_of(own, &found->code);
		if (function)
			visit(context, found->start, found->code.size, function + found->code.tier);
	}
	vector_free(&listing.found);
}

/* A frame's closure may be young, and the next collection comes within milliseconds. */
static void hold(struct vm_reader *reader, uint64_t stack_start, uint64_t stack_end)
{
	struct v8_reader *own = (struct v8_reader *)reader;
	struct snapshot_memory *memory = reader->memory;
	own->held_pages = own->held_generation == memory->generation ? own->held_pages : 0;
	own->held_generation = memory->generation;
	for (uint64_t fp = stack_start + V8_CLOSURE_SLOT; fp < stack_end && own->held_pages < MOST_HELD_PAGES;
	     fp += sizeof(fp)) {
		uint64_t callers_fp = memory_word(&memory->memory, fp);
		uint64_t closure = callers_fp > fp && callers_fp < stack_end
		                           ? memory_word(&memory->memory, fp - V8_CLOSURE_SLOT)
		                           : 0;
		if (closure % sizeof(closure) != V8_POINTER_TAG)
			continue;
		size_t before = memory->held.count;
		snapshot_memory_hold(memory, closure, own->vm.closure_function + sizeof(closure));
		own->held_pages += memory->held.count - before;
	}
}

static void describe_threads(struct vm_reader *reader, struct thread_notes *notes)
{
	v8_describe_threads(reader, ((struct v8_reader *)reader)->vm.version, notes);
}

static void release_buffer(void *buffer)
{
	buffer_free(buffer);
	free(buffer);
}

static void release(struct vm_reader *reader)
{
	struct v8_reader *own = (struct v8_reader *)reader;
	vector_free(&own->builtins);
	code_map_free(&own->map);
	int_map_free_pointers(&own->line_ends, release_buffer);
	int_map_free(&own->functions);
	int_map_free(&own->known_scripts);
	int_map_free_pointers(&own->scripts, script_free);
}

/* One pass over the exports, of which there are tens of thousands. */
static bool note_constant(void *constants, const char *name, const GElf_Sym *symbol)
{
	if ((name = text_after(name, "v8dbg_")))
		vm_description_add_fact(constants, name, symbol->st_value);
	return true;
}

struct constant_finder {
	const struct memory *memory;
	uint64_t bias;
	struct vm_description addresses;
};

static int32_t find_constant(void *context, const char *name)
{
	const struct constant_finder *finder = context;
	uint64_t address = vm_fact(&finder->addresses, name);
	int32_t value;
	return address && memory_read(finder->memory, address + finder->bias, &value, sizeof(value)) ? value
	                                                                                             : -1;
}

static bool identify(struct v8 *vm, const struct vm_file *file, struct warnings *warnings)
{
	struct constant_finder finder = {vm->memory, file->bias};
	char version[32];
	memory_read_string(vm->memory, memory_word(vm->memory, vm_file_symbol(file, VERSION_SYMBOL)), version,
	                   sizeof(version));
	elf_file_each_symbol(file->elf, ".dynsym", note_constant, &finder.addresses);
	bool is_known = v8_identify(vm, version, find_constant, &finder);
	vm_description_free(&finder.addresses);
	if (!is_known)
		warnings_add(warnings,
		             "%s: the layout of V8 %s is not known, so JavaScript frames are unknown",
		             file->module->path, version);
	return is_known;
}

struct vm_reader *v8_reader_open(struct snapshot_memory *memory, struct warnings *warnings)
{
	static const struct vm_reader_ops ops = {read_code,
	                                         read_method,
	                                         running_method,
	                                         each_code,
	                                         identify_code,
	                                         identify_method,
	                                         .introduce = introduce,
	                                         .hold = hold,
	                                         .release = release,
	                                         .describe_threads = describe_threads};
	struct vm_file file;
	struct v8 vm = {&memory->memory, .count_lines = count_lines};
	if (!vm_file_find(&file, memory, "lib@(node|v8)*", VERSION_SYMBOL) || !identify(&vm, &file, warnings))
		return NULL;
	struct v8_reader *own = vm.context = xcalloc(1, sizeof(*own));
	vm_reader_init(&own->reader, &ops, RUNTIME_V8, memory, &file);
	own->vm = vm;
	own->builtins = v8_builtins_read(file.elf);
	uint64_t size = 0, table = elf_file_find_symbol(file.elf, V8_BYTECODE_SIZES_SYMBOL, &size);
	v8_read_bytecode_sizes(&own->vm, vm.memory, table + file.bias, size);
	vm_description_add_fact(&own->reader.description, JOURNAL_FACT_METHOD_SLOT, V8_BYTECODE_SLOT);
	vm_description_add_fact(&own->reader.description, JOURNAL_FACT_BYTECODE_SLOT,
	                        V8_BYTECODE_OFFSET_SLOT);
	vm_description_add_fact(&own->reader.description, JOURNAL_FACT_BYTECODE_BIAS,
	                        vm.version->bytecode_data - V8_POINTER_TAG);
	return &own->reader;
}
