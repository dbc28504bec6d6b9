#include "agent/jvm/internals.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/base/machine.h"
#include "common/vm/hotspot_code.h"

enum { LEAST_METHODS_CHECKED = 4, MOST_METHODS_CHECKED = 12 };

static struct hotspot_layout layout;
static const struct hotspot guarded_vm = {&layout, &guarded_memory}, direct_vm = {&layout, &direct_memory};
static bool wanted_by_user, layout_known;
static atomic_bool code_confirmed, methods_confirmed;

static uint64_t find_symbol(void *library, const char *name)
{
	return (uintptr_t)dlsym(library, name);
}

void internals_start(jvmtiEnv *jvmti, bool wanted)
{
	/* A program that embeds the JVM may have loaded it privately, so go by the library that JVMTI is
	 * in. */
	Dl_info found;
	wanted_by_user = wanted;
	if (!wanted || !dladdr((void *)(*jvmti)->GetPhase, &found))
		return;
	void *library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!library)
		return;
	layout_known = hotspot_layout_read(&layout, &direct_memory, find_symbol, library);
	dlclose(library);
}

static bool agrees_on_method(jvmtiEnv *jvmti, jmethodID id, int *checked)
{
	jlocation first, last;
	if ((*jvmti)->GetMethodLocation(jvmti, id, &first, &last) != JVMTI_ERROR_NONE || first < 0)
		return true;
	++*checked;
	/* After JDK 25 an id no longer points at its Method*, and this is where that shows. */
	return hotspot_read_bytecode(&guarded_vm, memory_word(&guarded_memory, (uintptr_t)id)).size ==
	       last + 1;
}

static bool agrees_on_methods(jvmtiEnv *jvmti, jclass sample)
{
	jint count;
	jmethodID *ids;
	if (!sample || (*jvmti)->GetClassMethods(jvmti, sample, &count, &ids) != JVMTI_ERROR_NONE)
		return false;
	int checked = 0;
	bool agrees = true;
	for (jint i = 0; agrees && i < count && checked < MOST_METHODS_CHECKED; i++)
		agrees = agrees_on_method(jvmti, ids[i], &checked);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
	return agrees && checked >= LEAST_METHODS_CHECKED;
}

static void put_codelet(void *records, uint64_t start, uint64_t size, const char *description)
{
	journal_put_region(records, start, size, description);
}

static void journal_frame_facts(void)
{
	struct hotspot_frame_slots slots = hotspot_frame_slots(&direct_vm);
	const struct journal_fact facts[] = {
		{JOURNAL_FACT_SENDER_SP_SLOT, slots.sender_sp},
		{JOURNAL_FACT_METHOD_SLOT, slots.method},
		{JOURNAL_FACT_BYTECODE_SLOT, slots.bytecode},
		{JOURNAL_FACT_CALL_STUB_RETURN, hotspot_get(&direct_vm, 0, HOTSPOT_CALL_STUB_RETURN)},
	};
	writer_facts(facts, ARRAY_SIZE(facts));
}

static void journal_interpreter(void)
{
	CLEANUP(buffer_free) struct buffer record = {0};
	if (HOST_IS_X86_64)
		journal_frame_facts();
	size_t start = record_begin(&record, JOURNAL_REGIONS, clock_now());
	hotspot_each_codelet(&direct_vm, put_codelet, &record);
	record_end(&record, start);
	writer_journal(&record);
}

static bool find_blob(uint64_t address, struct hotspot_blob *blob)
{
	if (!layout_known || !hotspot_find_blob(code_confirmed ? &direct_vm : &guarded_vm, address, blob))
		return false;
	code_confirmed = true;
	return true;
}

void internals_confirm(jvmtiEnv *jvmti, jclass sample)
{
	struct hotspot_blob blob;
	methods_confirmed = layout_known &&
	                    find_blob(hotspot_get(&guarded_vm, 0, HOTSPOT_CALL_STUB_RETURN), &blob) &&
	                    agrees_on_methods(jvmti, sample);
	if (methods_confirmed)
		journal_interpreter();
	else if (wanted_by_user)
		agent_log(
			"cannot confirm this JVM's layout, so only JVMTI's facts are recorded; interpreted frames will have no names");
}

uint32_t internals_describe_code(struct code_load *load)
{
	struct hotspot_blob blob;
	/* Many stubs share one blob, whose frame says nothing of theirs. */
	if (!find_blob((uintptr_t)load->start, &blob) || blob.code_begin != (uintptr_t)load->start)
		return 0;
	load->frame_size = blob.frame_size;
	load->frame_complete = blob.frame_complete;
	if (load->role != JOURNAL_CODE_METHOD && load->role != JOURNAL_CODE_NATIVE_WRAPPER)
		return 0;
	struct hotspot_nmethod nmethod = hotspot_read_nmethod(&direct_vm, &blob);
	if (load->role == JOURNAL_CODE_METHOD) {
		load->original_pc_slot = nmethod.original_pc_slot;
		load->stubs_offset = (int64_t)(nmethod.stubs_begin - blob.code_begin);
		load->tier = hotspot_tier_name(nmethod.level);
	}
	return nmethod.compile_id;
}

uint64_t internals_method_handle(jmethodID id)
{
	return methods_confirmed && id ? memory_word(&direct_memory, (uintptr_t)id) : 0;
}

void internals_describe_method(jmethodID id, struct method_entry *entry)
{
	entry->handle = internals_method_handle(id);
	struct hotspot_bytecode bytecode = hotspot_read_bytecode(&direct_vm, entry->handle);
	entry->bytecode_start = bytecode.start;
	entry->bytecode_size = bytecode.size;
}
