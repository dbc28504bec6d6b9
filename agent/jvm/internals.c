#include "agent/jvm/internals.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "agent/jvm/fields.h"
#include "agent/jvm/frames.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_flags.h"
#include "common/vm/hotspot/hotspot_methods.h"
#include "common/vm/hotspot/hotspot_threads.h"

enum { LEAST_METHODS_CHECKED = 4, MOST_METHODS_CHECKED = 12, LARGEST_THREAD = 1 << 13 };
/* An instance field's jfieldID is its offset, above two bits of tag. */
enum { FIELD_ID_SHIFT = 2, FIELD_ID_OF_INSTANCE = 2 };

static void *libjvm;
static struct hotspot_layout layout;
static const struct hotspot guarded_vm = {&layout, &guarded_memory}, direct_vm = {&layout, &direct_memory};
static bool wanted_by_user, layout_known, all_code_is_fine, collects_in_pauses;
static atomic_bool code_confirmed, methods_confirmed;
static _Atomic jfieldID class_address_field; /* the hidden field of java.lang.Class, if it can be used */

static _Atomic uint64_t jni_offset; /* of a JNIEnv in its JavaThread, or 0 */

static uint64_t find_symbol(void *library, const char *name)
{
	return (uintptr_t)dlsym(library, name);
}

/* Returns whether they are recorded. */
static bool ask_for_fine_positions(void)
{
	struct hotspot_flag flag = hotspot_find_flag(&direct_vm, "DebugNonSafepoints");
	if (!flag.is_default || !own_memory_is_writable((void *)flag.address))
		return flag.is_on;
	*(volatile bool *)flag.address = true;
	return true;
}

void internals_start(jvmtiEnv *jvmti, bool wanted, bool is_attached)
{
	/* A program that embeds the JVM may have loaded it privately, so go by the library that JVMTI is
	 * in. */
	Dl_info found;
	wanted_by_user = wanted;
	if (dladdr((void *)(*jvmti)->GetPhase, &found))
		libjvm = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	layout_known = wanted && libjvm && hotspot_layout_read(&layout, &direct_memory, find_symbol, libjvm);
	all_code_is_fine = layout_known && ask_for_fine_positions() && !is_attached;
}

void *internals_export(const char *name)
{
	return libjvm ? dlsym(libjvm, name) : NULL;
}

static bool agrees_on_name_and_lines(jvmtiEnv *jvmti, jmethodID id, struct hotspot_method *read)
{
	char *name;
	jint count = 0;
	jvmtiLineNumberEntry *lines;
	if ((*jvmti)->GetMethodName(jvmti, id, &name, NULL, NULL) != JVMTI_ERROR_NONE)
		return false;
	bool agrees = text_equal(name, buffer_string(&read->name));
	(*jvmti)->Deallocate(jvmti, (unsigned char *)name);
	if ((*jvmti)->GetLineNumberTable(jvmti, id, &count, &lines) != JVMTI_ERROR_NONE)
		return agrees && !read->rows.size;
	const struct line_row *rows = BUFFER_ITEMS(read->rows, struct line_row);
	int64_t difference = 0; /* of sums, since the orders may differ */
	agrees &= (size_t)count == BUFFER_COUNT(read->rows, struct line_row);
	for (jint i = 0; agrees && i < count; i++)
		difference += lines[i].start_location + lines[i].line_number - rows[i].offset - rows[i].line;
	(*jvmti)->Deallocate(jvmti, (unsigned char *)lines);
	return agrees && !difference;
}

static bool agrees_on_method(jvmtiEnv *jvmti, const struct hotspot *vm, jmethodID id, int *checked)
{
	jlocation first, last;
	if ((*jvmti)->GetMethodLocation(jvmti, id, &first, &last) != JVMTI_ERROR_NONE || first < 0)
		return true;
	++*checked;
	/* After JDK 25 an id no longer points at its Method*, and this is where that shows. */
	CLEANUP(hotspot_method_free) struct hotspot_method read = {0};
	return hotspot_read_member(vm, memory_word(vm->memory, (uintptr_t)id), &read) &&
	       read.bytecode.size == last + 1 && agrees_on_name_and_lines(jvmti, id, &read);
}

static bool agrees_on_methods(jvmtiEnv *jvmti, jclass sample)
{
	jint count;
	jmethodID *ids;
	AUTO_FREE struct copied_pages *pages = calloc(1, sizeof(*pages));
	struct memory copies = copied_memory(pages);
	if (!pages || !sample || (*jvmti)->GetClassMethods(jvmti, sample, &count, &ids) != JVMTI_ERROR_NONE)
		return false;
	int checked = 0;
	bool agrees = true;
	for (jint i = 0; agrees && i < count && checked < MOST_METHODS_CHECKED; i++)
		agrees = agrees_on_method(jvmti, &(struct hotspot){&layout, &copies}, ids[i], &checked);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
	return agrees && checked >= LEAST_METHODS_CHECKED;
}

static void put_codelet(void *records, uint64_t start, uint64_t size, const char *description)
{
	journal_put_region(records, start, size, description);
}

static void journal_frame_facts(void)
{
	struct hotspot_frame_slots slots = interpreter_frame_slots(&direct_vm);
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

/* The way that needs no hidden field, but makes a jmethodID for each method. */
static uint64_t class_address_by_method(jvmtiEnv *jvmti, jclass class)
{
	jint count;
	jmethodID *ids;
	if ((*jvmti)->GetClassMethods(jvmti, class, &count, &ids) != JVMTI_ERROR_NONE)
		return 0;
	uint64_t address = count ? hotspot_class_of(&direct_vm, internals_method_handle(ids[0])) : 0;
	(*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
	return address;
}

/* JNI reads the field safely under every collector, but gives out no id for it. -Xcheck:jni takes an id of
 * our making for a fatal error. */
static jfieldID find_class_address_field(jvmtiEnv *jvmti, JNIEnv *jni, jclass sample)
{
	struct hotspot_flag checks = hotspot_find_flag(&direct_vm, "CheckJNICalls");
	uint64_t offset = hotspot_get(&direct_vm, 0, HOTSPOT_MIRROR_CLASS_OFFSET);
	jfieldID field = (jfieldID)(offset << FIELD_ID_SHIFT | FIELD_ID_OF_INSTANCE);
	return checks.address && !checks.is_on && offset &&
	                       (uint64_t)(*jni)->GetLongField(jni, sample, field) ==
	                               class_address_by_method(jvmti, sample)
	               ? field
	               : NULL;
}

static uint64_t find_jni_offset(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jthread thread = NULL;
	(*jvmti)->GetCurrentThread(jvmti, &thread);
	uint64_t offset = (uintptr_t)jni - field_long(jvmti, jni, thread, &java_thread_in_vm);
	(*jni)->DeleteLocalRef(jni, thread);
	return offset < LARGEST_THREAD ? offset : 0;
}

bool internals_confirm(jvmtiEnv *jvmti, JNIEnv *jni, jclass sample)
{
	struct hotspot_blob blob;
	methods_confirmed = layout_known &&
	                    find_blob(hotspot_get(&guarded_vm, 0, HOTSPOT_CALL_STUB_RETURN), &blob) &&
	                    agrees_on_methods(jvmti, sample);
	if (methods_confirmed) {
		class_address_field = find_class_address_field(jvmti, jni, sample);
		collects_in_pauses = !hotspot_find_flag(&direct_vm, "UseZGC").is_on &&
		                     !hotspot_find_flag(&direct_vm, "UseShenandoahGC").is_on;
		jni_offset = find_jni_offset(jvmti, jni);
		journal_interpreter();
	} else if (wanted_by_user) {
		agent_log(
			"cannot confirm this JVM's layout, so only JVMTI's facts are recorded; interpreted frames will have no names");
	}
	return methods_confirmed;
}

struct hotspot_nmethod internals_describe_code(struct code_load *load)
{
	struct hotspot_blob blob;
	/* Many stubs share one blob, whose frame says nothing of theirs. */
	if (!find_blob((uintptr_t)load->start, &blob) || blob.code_begin != (uintptr_t)load->start)
		return (struct hotspot_nmethod){0};
	load->frame_size = blob.frame_size;
	load->frame_complete = blob.frame_complete;
	if (load->role != JOURNAL_CODE_METHOD && load->role != JOURNAL_CODE_NATIVE_WRAPPER)
		return (struct hotspot_nmethod){0};
	/* JDK 11 reports a method without the stubs at its end, where a deoptimized frame returns to. */
	load->size = blob.code_end - blob.code_begin;
	struct hotspot_nmethod nmethod = hotspot_read_nmethod(&direct_vm, &blob);
	if (load->role == JOURNAL_CODE_METHOD) {
		load->original_pc_slot = nmethod.original_pc_slot;
		load->stubs_offset = (int64_t)(nmethod.stubs_begin - blob.code_begin);
		load->tier = hotspot_tier_name(nmethod.level);
	}
	return nmethod;
}

bool internals_all_code_is_fine(void)
{
	return all_code_is_fine;
}

uint64_t internals_method_handle(jmethodID id)
{
	return methods_confirmed && id ? memory_word(&direct_memory, (uintptr_t)id) : 0;
}

/* A native method's function follows its Method. */
void **internals_native_binding(jmethodID id, void *function)
{
	uint64_t handle = internals_method_handle(id),
		 binding = handle + hotspot_size(&direct_vm, HOTSPOT_TYPE_METHOD);
	return handle && memory_word(&guarded_memory, binding) == (uintptr_t)function &&
	                       own_memory_is_writable((void *)binding)
	               ? (void **)binding
	               : NULL;
}

bool internals_is_compiled(jmethodID id)
{
	uint64_t handle = internals_method_handle(id);
	return handle && hotspot_get(&direct_vm, handle, HOTSPOT_METHOD_CODE);
}

struct hotspot_bytecode internals_bytecode(uint64_t handle)
{
	return hotspot_read_bytecode(&direct_vm, handle);
}

uint64_t internals_class_address(jvmtiEnv *jvmti, JNIEnv *jni, jclass class)
{
	jfieldID field = class_address_field;
	if (!methods_confirmed)
		return 0;
	return field ? (uint64_t)(*jni)->GetLongField(jni, class, field)
	             : class_address_by_method(jvmti, class);
}

/* An ending thread clears the field before it frees its JavaThread. */
int32_t internals_kernel_id(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	uint64_t address = field_long(jvmti, jni, thread, &java_thread_in_vm);
	int32_t tid = address ? hotspot_kernel_id(&guarded_vm, address) : 0;
	return field_long(jvmti, jni, thread, &java_thread_in_vm) ? tid : 0;
}

uint64_t internals_allocated_bytes(JNIEnv *jni)
{
	return jni_offset ? hotspot_allocated_bytes(&direct_vm, (uintptr_t)jni - jni_offset) : 0;
}

bool internals_collects_in_pauses(void)
{
	return collects_in_pauses;
}

uint32_t internals_full_collections(void)
{
	return methods_confirmed ? hotspot_full_collections(&direct_vm) : 0;
}

struct hotspot internals_vm(const struct memory *memory)
{
	return (struct hotspot){&layout, memory};
}
