#include "agent/jvm/methods.h"

#include <string.h>

#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/label_scopes.h"
#include "agent/jvm/origins.h"
#include "agent/jvm/virtual_threads.h"
#include "common/base/alloc.h"
#include "common/base/vector.h"
#include "common/vm/hotspot/hotspot_smap.h"
#include "common/vm/hotspot/java_names.h"

/* What the methods of one class share, and room for one method's own parts. */
struct describer {
	jvmtiEnv *jvmti;
	JNIEnv *jni;
	const struct hotspot *vm;
	struct hotspot_method parts;
	struct java_smap smap;
	size_t class_name_size;
	uint64_t class; /* its InstanceKlass*, if all of its methods are being described */
	uint32_t origin;
};

static void deallocate(jvmtiEnv *jvmti, void *memory)
{
	if (memory)
		(*jvmti)->Deallocate(jvmti, memory);
}

static void describer_free(struct describer *describer)
{
	hotspot_method_free(&describer->parts);
	java_smap_free(&describer->smap);
}

/* JVMTI gives it only if it was asked to as the JVM started. */
static void read_smap(struct describer *describer, jclass class, uint64_t any_method)
{
	char *text;
	jvmtiError error = (*describer->jvmti)->GetSourceDebugExtension(describer->jvmti, class, &text);
	if (error == JVMTI_ERROR_MUST_POSSESS_CAPABILITY)
		hotspot_read_smap(describer->vm, any_method, buffer_string(&describer->parts.file),
		                  &describer->smap);
	if (error != JVMTI_ERROR_NONE)
		return;
	java_smap_parse(&describer->smap, text);
	deallocate(describer->jvmti, text);
}

static bool describe_class(struct describer *describer, jclass class, uint64_t any_method)
{
	jvmtiEnv *jvmti = describer->jvmti;
	char *signature, *source;
	if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
		return false;
	/* "Lshop/Cart;" */
	const char *name = signature + (*signature == 'L');
	size_t length = strcspn(name, ";");
	java_put_class_name(&describer->parts.name, name, length);
	buffer_put_u8(&describer->parts.name, '.');
	describer->class_name_size = describer->parts.name.size;
	if ((*jvmti)->GetSourceFileName(jvmti, class, &source) == JVMTI_ERROR_NONE) {
		java_put_source_path(&describer->parts.file, name, length, source);
		deallocate(jvmti, source);
	}
	describer->origin = origins_note_class(jvmti, describer->jni, class, signature);
	if (describer->class) {
		label_scopes_note_class(jvmti, describer->jni, class, signature);
		virtual_threads_note_class(signature, describer->class);
	}
	deallocate(jvmti, signature);
	read_smap(describer, class, any_method);
	return true;
}

/* A class file may list lines in any order. */
static void describe_lines(jvmtiEnv *jvmti, jmethodID id, struct buffer *rows)
{
	jint count;
	jvmtiLineNumberEntry *table;
	if ((*jvmti)->GetLineNumberTable(jvmti, id, &count, &table) != JVMTI_ERROR_NONE)
		return;
	for (jint i = 0; i < count; i++)
		buffer_put(rows, &(struct line_row){table[i].start_location, table[i].line_number},
		           sizeof(struct line_row));
	line_rows_sort(BUFFER_ITEMS(*rows, struct line_row), BUFFER_COUNT(*rows, struct line_row));
	deallocate(jvmti, table);
}

static bool describe_member(jvmtiEnv *jvmti, jmethodID id, struct hotspot_method *parts)
{
	char *name, *descriptor;
	if ((*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
		return false;
	java_put_text(&parts->name, name, strlen(name));
	java_put_parameters(&parts->signature, descriptor);
	deallocate(jvmti, name);
	deallocate(jvmti, descriptor);
	describe_lines(jvmti, id, &parts->rows);
	return true;
}

/* The entry borrows from the describer. */
static bool make_entry(struct describer *describer, uint64_t id, uint64_t handle, struct method_entry *entry)
{
	struct hotspot_method *parts = &describer->parts;
	hotspot_apply_smap(describer->vm, handle, &describer->smap, parts);
	*entry = (struct method_entry){
		.id = id,
		.handle = handle,
		.bytecode_start = parts->bytecode.start,
		.bytecode_size = parts->bytecode.size,
		.name = buffer_string(&parts->name),
		.signature = buffer_string(&parts->signature),
		.file = buffer_string(&parts->file),
		.rows = BUFFER_ITEMS(parts->rows, struct line_row),
		.row_count = BUFFER_COUNT(parts->rows, struct line_row),
		.texts = (const char *)parts->texts.data,
		.texts_size = parts->texts.size,
		.class_origin = describer->origin,
	};
	return !parts->name.failed && !parts->rows.failed;
}

void methods_journal_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const struct hotspot *vm,
                           uint64_t address, uint64_t time)
{
	CLEANUP(describer_free) struct describer describer = {jvmti, jni, vm, .class = address};
	CLEANUP(buffer_free) struct buffer records = {0};
	struct hotspot_method *parts = &describer.parts;
	struct method_entry entry;
	if (!address || !describe_class(&describer, class, hotspot_method_at(vm, address, 0)))
		return;
	for (uint64_t i = 0, method; (method = hotspot_method_at(vm, address, i)); i++) {
		parts->name.size = describer.class_name_size;
		parts->signature.size = parts->rows.size = parts->texts.size = 0;
		if (hotspot_read_member(vm, method, parts) && make_entry(&describer, method, method, &entry))
			journal_put_method(&records, time, &entry);
	}
	writer_journal(&records);
}

static struct method_entry *copy_entry(const struct method_entry *entry)
{
	size_t rows_size = entry->row_count * sizeof(struct line_row);
	size_t text_size = strlen(entry->name) + 1 + strlen(entry->signature) + 1 + strlen(entry->file) + 1;
	struct method_entry *copy = malloc(sizeof(*copy) + rows_size + text_size + entry->texts_size);
	if (!copy)
		return NULL;
	*copy = *entry;
	if (rows_size)
		copy->rows = memcpy(copy + 1, entry->rows, rows_size);
	char *text = (char *)(copy + 1) + rows_size;
	const char **fields[] = {&copy->name, &copy->signature, &copy->file};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const char *original = *fields[i];
		*fields[i] = text;
		text = stpcpy(text, original) + 1;
	}
	if (entry->texts_size)
		copy->texts = memcpy(text, entry->texts, entry->texts_size);
	return copy;
}

struct method_entry *method_describe(jvmtiEnv *jvmti, JNIEnv *jni, jmethodID id)
{
	struct hotspot vm = internals_vm(&direct_memory);
	CLEANUP(describer_free) struct describer describer = {jvmti, jni, &vm};
	struct method_entry entry;
	jclass class;
	if ((*jvmti)->GetMethodDeclaringClass(jvmti, id, &class) != JVMTI_ERROR_NONE)
		return NULL;
	uint64_t handle = internals_method_handle(id);
	describer.parts.bytecode = internals_bytecode(handle);
	bool described =
		describe_class(&describer, class, handle) && describe_member(jvmti, id, &describer.parts);
	/* If the class has been redefined meanwhile, these may not be the lines of that handle. */
	described = described && make_entry(&describer, (uintptr_t)id,
	                                    handle == internals_method_handle(id) ? handle : 0, &entry);
	if (jni)
		(*jni)->DeleteLocalRef(jni, class);
	return described ? copy_entry(&entry) : NULL;
}

const struct line_row *method_row(const struct method_entry *method, int32_t index)
{
	size_t count = array_count_up_to(method->rows, method->row_count, offset, (int64_t)index);
	return &method->rows[count ? count - 1 : 0];
}
