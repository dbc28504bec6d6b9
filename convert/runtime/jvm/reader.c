/* Reads HotSpot's code and methods from its memory. A method's id is its Method*. */
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_smap.h"
#include "common/vm/hotspot/hotspot_stubs.h"
#include "convert/runtime/jvm/architecture.h"
#include "convert/runtime/jvm/hooks.h"
#include "convert/runtime/jvm/threads.h"

enum { LONGEST_BLOB_NAME = 128, MOST_PARKED_WHILE_STOPPED = 10000, MOST_PARKED_IN_CORE = 1000000 };

struct hotspot_reader {
	struct vm_reader reader;
	struct hotspot_layout layout;
	struct hotspot vm;
	struct hotspot_heap heap;
	struct hotspot_containers containers;
	struct warnings *warnings;
	struct vm_description stubs; /* its regions */
	bool stubs_sought;
};

static void add_region(void *description, uint64_t start, uint64_t size, const char *name)
{
	vm_description_add_region(description, start, size, name);
}

static const struct range_map *stubs_of(struct hotspot_reader *own)
{
	if (!own->stubs_sought)
		hotspot_each_stub(&own->vm, own->reader.file.data_start, own->reader.file.data_end,
		                  add_region, &own->stubs);
	own->stubs_sought = true;
	return &own->stubs.regions;
}

static void read_blob_name(const struct hotspot *vm, const struct hotspot_blob *blob,
                           char name[LONGEST_BLOB_NAME])
{
	memory_read_string(vm->memory, hotspot_get(vm, blob->address, HOTSPOT_BLOB_NAME), name,
	                   LONGEST_BLOB_NAME);
	name[hotspot_stable_name_length(name)] = '\0';
}

/* A stub that is not on the list gets what lies between its neighbours, under the name of their blob. */
static struct code *read_contained_stub(struct hotspot_reader *own, const struct hotspot_blob *blob,
                                        const char *name, uint64_t address)
{
	struct range found = {blob->code_begin, blob->code_end, (void *)name};
	for (const struct range *stub; (stub = range_map_overlap(stubs_of(own), found.start, found.end));) {
		if (stub->end <= address) {
			found.start = stub->end;
			continue;
		}
		found = stub->start <= address ? *stub
		                               : (struct range){found.start, stub->start, found.owner};
		break;
	}
	return vm_reader_add_code(&own->reader, found.start, found.end - found.start, found.owner,
	                          JOURNAL_CODE_STUB);
}

/* The tables begin with the first call, which may be in an inlined method. Until its frame stands, a method
 * is at its own first line. */
static void add_prologue(struct code_facts *facts, struct buffer *scopes, const struct buffer *ranges)
{
	if (!ranges->size || facts->frame_complete <= 0 ||
	    BUFFER_ITEMS(*ranges, struct scope_range)->end <= (uint64_t)facts->frame_complete)
		return;
	buffer_put(scopes, &(struct inline_scope){.position = -1, .method_id = facts->method_id},
	           sizeof(struct inline_scope));
	vector_push(&facts->ends,
	            (struct scope_range){facts->frame_complete, BUFFER_COUNT(*scopes, struct inline_scope)});
}

static void describe_nmethod(struct hotspot_reader *own, const struct hotspot_blob *blob,
                             struct code_facts *facts)
{
	CLEANUP(buffer_free) struct buffer scopes = {0}, ranges = {0};
	struct hotspot_nmethod nmethod = hotspot_read_nmethod(&own->vm, blob);
	facts->method_id = hotspot_get(&own->vm, blob->address, HOTSPOT_NMETHOD_METHOD);
	if (facts->role != JOURNAL_CODE_METHOD)
		return;
	facts->original_pc_slot = nmethod.original_pc_slot;
	facts->stubs_offset = (int64_t)(nmethod.stubs_begin - blob->code_begin);
	free(facts->tier);
	facts->tier = xstrdup(hotspot_tier_name(nmethod.level) ?: "");
	hotspot_read_scopes(&own->vm, blob, &scopes, &ranges);
	add_prologue(facts, &scopes, &ranges);
	code_facts_set_tables(facts, &scopes, &ranges);
}

static enum journal_code_role role_of(const char *name)
{
	if (text_ends_with(name, "nmethod"))
		return text_after(name, "native") ? JOURNAL_CODE_NATIVE_WRAPPER : JOURNAL_CODE_METHOD;
	return text_equal(name, "Interpreter") ? JOURNAL_CODE_INTERPRETER : JOURNAL_CODE_STUB;
}

static struct code *read_code(struct vm_reader *reader, uint64_t address, uint64_t file_offset)
{
	struct hotspot_reader *own = (struct hotspot_reader *)reader;
	struct hotspot_blob blob;
	char name[LONGEST_BLOB_NAME];
	if (file_offset || !hotspot_find_blob(&own->vm, address, &blob))
		return NULL;
	read_blob_name(&own->vm, &blob, name);
	if (hotspot_is_container(name))
		return read_contained_stub(own, &blob, name, address);
	enum journal_code_role role = role_of(name);
	bool is_nmethod = role == JOURNAL_CODE_METHOD || role == JOURNAL_CODE_NATIVE_WRAPPER;
	struct code *code = vm_reader_add_code(reader, blob.code_begin, blob.code_end - blob.code_begin,
	                                       is_nmethod ? "" : name, role);
	code->facts->frame_size = blob.frame_size;
	code->facts->frame_complete = blob.frame_complete;
	if (is_nmethod)
		describe_nmethod(own, &blob, code->facts);
	return code;
}

static struct method *read_method(struct vm_reader *reader, uint64_t id)
{
	CLEANUP(hotspot_method_free) struct hotspot_method read;
	CLEANUP(java_smap_free) struct java_smap smap = {0};
	const struct hotspot *vm = &((struct hotspot_reader *)reader)->vm;
	if (!hotspot_read_method(vm, id, &read))
		return NULL;
	hotspot_read_smap(vm, id, buffer_string(&read.file), &smap);
	hotspot_apply_smap(vm, id, &smap, &read);
	if (read.rows.failed)
		alloc_fail();
	struct method *method = method_from_parts(id, &read.name, &read.signature, &read.file, &read.rows);
	method->texts = read.texts.size ? xmemdup(read.texts.data, read.texts.size) : NULL;
	method->bytecode_start = read.bytecode.start;
	method->bytecode_size = read.bytecode.size;
	return method;
}

static const struct method *running_method(struct vm_reader *reader, const struct method_query *query)
{
	const struct method *method = vm_reader_method(reader, query->handle);
	return method && method_has_bytecode(method, query->bytecode) ? method : NULL;
}

static uint64_t entry(struct vm_reader *reader, const struct code *code)
{
	const struct hotspot *vm = &((struct hotspot_reader *)reader)->vm;
	struct hotspot_blob blob;
	return code->facts->method_id && hotspot_find_blob(vm, code->address, &blob)
	               ? hotspot_verified_entry(vm, &blob)
	               : code->address;
}

static uint64_t identify_code(struct vm_reader *reader, const struct code *code)
{
	const struct hotspot *vm = &((struct hotspot_reader *)reader)->vm;
	struct hotspot_blob blob;
	if (!hotspot_find_blob(vm, code->address, &blob))
		return 0;
	const uint64_t identity[] = {blob.code_begin, blob.code_end,
	                             code->facts->method_id ? hotspot_read_nmethod(vm, &blob).compile_id : 0};
	return hash_bytes(identity, sizeof(identity), 0);
}

static uint64_t identify_method(struct vm_reader *reader, uint64_t id)
{
	const struct hotspot *vm = &((struct hotspot_reader *)reader)->vm;
	CLEANUP(buffer_free) struct buffer name = {0};
	uint64_t class = hotspot_class_of(vm, id);
	if (!class)
		return 0;
	hotspot_read_class_name(vm, class, &name);
	return hash_bytes(buffer_string(&name), name.size, hotspot_get(vm, id, HOTSPOT_METHOD_CONST_METHOD));
}

struct listing {
	struct hotspot_reader *own;
	vm_code_visitor *visit;
	void *context;
};

static void list_blob(void *context, const struct hotspot_blob *blob)
{
	const struct listing *listing = context;
	const struct hotspot *vm = &listing->own->vm;
	char name[LONGEST_BLOB_NAME];
	read_blob_name(vm, blob, name);
	/* The compilers keep their scratch buffers here too. */
	if (strstr(name, "emporary") || strstr(name, "scratch"))
		return;
	if (!hotspot_is_container(name)) {
		bool is_nmethod = text_ends_with(name, "nmethod");
		uint64_t start = is_nmethod ? hotspot_verified_entry(vm, blob) : blob->code_begin;
		listing->visit(listing->context, start, blob->code_end - start,
		               is_nmethod ? hotspot_read_nmethod(vm, blob).compile_id : 0);
		return;
	}
	const struct range *stub;
	for (uint64_t at = blob->code_begin;
	     (stub = range_map_overlap(stubs_of(listing->own), at, blob->code_end)); at = stub->end)
		listing->visit(listing->context, stub->start, stub->end - stub->start, 0);
}

static void each_code(struct vm_reader *reader, vm_code_visitor *visit, void *context)
{
	struct hotspot_reader *own = (struct hotspot_reader *)reader;
	hotspot_each_blob(&own->vm, list_blob, &(struct listing){own, visit, context});
}

static void describe_threads(struct vm_reader *reader, struct thread_notes *notes)
{
	struct hotspot_reader *own = (struct hotspot_reader *)reader;
	int most = reader->memory->snapshot->is_live ? MOST_PARKED_WHILE_STOPPED : MOST_PARKED_IN_CORE;
	struct hotspot_frame_slots slots =
		hotspot_on(reader->memory->snapshot->architecture)->frame_slots(&own->vm);
	if (!jvm_describe_threads(&own->heap, slots, &own->containers, most, notes))
		warnings_add(own->warnings, "only %d parked virtual threads are shown", most);
}

static void release(struct vm_reader *reader)
{
	vm_description_free(&((struct hotspot_reader *)reader)->stubs);
}

static void describe_interpreter(const struct hotspot *vm, const struct architecture *architecture,
                                 struct vm_description *description)
{
	struct hotspot_frame_slots slots = hotspot_on(architecture)->frame_slots(vm);
	vm_description_add_fact(description, JOURNAL_FACT_SENDER_SP_SLOT, slots.sender_sp);
	vm_description_add_fact(description, JOURNAL_FACT_METHOD_SLOT, slots.method);
	vm_description_add_fact(description, JOURNAL_FACT_BYTECODE_SLOT, slots.bytecode);
	vm_description_add_fact(description, JOURNAL_FACT_CALL_STUB_RETURN,
	                        hotspot_get(vm, 0, HOTSPOT_CALL_STUB_RETURN));
	hotspot_each_codelet(vm, add_region, description);
}

struct vm_reader *hotspot_reader_open(struct snapshot_memory *memory, struct warnings *warnings)
{
	static const struct vm_reader_ops ops = {
		read_code, read_method,        running_method,
		each_code, identify_code,      identify_method,
		entry,     .release = release, .describe_threads = describe_threads};
	struct vm_file file;
	struct hotspot_layout layout;
	if (!vm_file_find(&file, memory, "libjvm.so", "gHotSpotVMStructs"))
		return NULL;
	if (!hotspot_layout_read(&layout, &memory->memory, vm_file_lookup, &file)) {
		warnings_add(warnings, "%s: cannot read the layout of this JVM, so Java frames are unknown",
		             file.module->path);
		return NULL;
	}
	struct hotspot_reader *own = xcalloc(1, sizeof(*own));
	vm_reader_init(&own->reader, &ops, RUNTIME_JVM, memory, &file);
	own->layout = layout;
	own->vm = (struct hotspot){&own->layout, &memory->memory};
	own->heap = hotspot_heap_of(&own->vm);
	own->containers = hotspot_find_containers(&own->vm);
	own->warnings = warnings;
	describe_interpreter(&own->vm, memory->snapshot->architecture, &own->reader.description);
	return &own->reader;
}
