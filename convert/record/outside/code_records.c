#include "convert/record/outside/code_records.h"

void code_records_put_vm(const struct vm_reader *vm, struct outside_files *files)
{
	static const char *const names[] = {JOURNAL_FACT_SENDER_SP_SLOT, JOURNAL_FACT_METHOD_SLOT,
	                                    JOURNAL_FACT_BYTECODE_SLOT, JOURNAL_FACT_BYTECODE_BIAS,
	                                    JOURNAL_FACT_CALL_STUB_RETURN};
	struct journal_fact facts[ARRAY_SIZE(names)];
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		facts[i] = (struct journal_fact){names[i], vm_fact(&vm->description, names[i])};
	journal_put_facts(&files->journal, clock_now(), facts, ARRAY_SIZE(facts));
	size_t start = record_begin(&files->journal, JOURNAL_REGIONS, clock_now());
	for (const struct range *region = range_map_overlap(&vm->description.regions, 0, UINT64_MAX); region;
	     region = range_map_overlap(&vm->description.regions, region->end, UINT64_MAX))
		journal_put_region(&files->journal, region->start, region->end - region->start,
		                   region->owner);
	record_end(&files->journal, start);
}

/* `ids` has the journal's ids for this code's methods so far. */
static uint64_t put_compiled_method(struct vm_reader *vm, uint64_t id, struct int_map *ids,
                                    struct outside_files *files, uint64_t time)
{
	if (id && !int_map_get(ids, id))
		int_map_set(ids, id, outside_files_put_method(files, vm_reader_method(vm, id), 0, time));
	return int_map_get(ids, id);
}

static void put_code(struct vm_reader *vm, const struct code *code, struct outside_files *files,
                     uint64_t time)
{
	const struct code_facts *facts = code->facts;
	CLEANUP(int_map_free) struct int_map ids = {0};
	AUTO_FREE struct inline_scope *scopes = xcalloc(facts->scopes.count + 1, sizeof(*scopes));
	for (size_t i = 0; i < facts->scopes.count; i++) {
		scopes[i] = facts->scopes.items[i];
		scopes[i].method_id = put_compiled_method(vm, scopes[i].method_id, &ids, files, time);
	}
	struct code_load load = {(const void *)(uintptr_t)code->address,
	                         code->size,
	                         code->name,
	                         .pid = files->pid,
	                         .copy = code->bytes,
	                         .role = facts->role,
	                         .tier = facts->tier,
	                         .method = put_compiled_method(vm, facts->method_id, &ids, files, time),
	                         .frame_size = facts->frame_size,
	                         .frame_complete = facts->frame_complete,
	                         .original_pc_slot = facts->original_pc_slot,
	                         .stubs_offset = facts->stubs_offset,
	                         .scopes = scopes,
	                         .scope_count = facts->scopes.count,
	                         .ranges = facts->ends.items,
	                         .range_count = facts->ends.count};
	journal_put_code(&files->journal, time, &load, files->load_count);
	jitdump_put_load(&files->dump, time, &load, files->load_count++);
}

/* Some code learns its method only from a later stack, and is then written again. */
bool code_records_put_stack(struct code_records *records, struct inspection *inspection,
                            const struct stopped_thread *thread, struct outside_files *files, uint64_t time)
{
	struct vm_reader *vm = inspection->process->vm;
	struct walk_target target = {inspection->process, &inspection->memory.memory,
	                             .architecture = inspection->snapshot.architecture};
	process_note_change(inspection->process, false);
	records->stack.frames.count = 0;
	walk_stack(&inspection->walk_cache, &target, &thread->registers, &records->stack);
	vector_each (gone, &vm->replaced)
		journal_put_unload(&files->journal, time - 1, (*gone)->address);
	vm->replaced.count = 0;
	while (records->described.count < vm->source.codes.count) {
		const struct code *code = vm->source.codes.items[records->described.count];
		put_code(vm, code, files, time);
		vector_push(&records->described, code->facts->method_id);
	}
	vector_each (frame, &records->stack.frames) {
		const struct code *code = frame->place.code;
		if (code && records->described.items[code->id] != code->facts->method_id) {
			put_code(vm, code, files, time);
			records->described.items[code->id] = code->facts->method_id;
		}
		if (frame->method)
			outside_files_put_method(files, frame->method,
			                         frame->method->handle ?: frame->method->id, time);
	}
	return records->stack.end == END_ROOT;
}

void code_records_free(struct code_records *records)
{
	vector_free(&records->described);
	vector_free(&records->stack.frames);
}
