#include "agent/jvm/methods.h"

#include <string.h>

#include "agent/core/writer.h"
#include "agent/jvm/internals.h"
#include "common/base/alloc.h"
#include "common/base/vector.h"
#include "common/vm/java_names.h"

/* What the methods of one class share, and room for one method's own parts. */
struct describer {
	jvmtiEnv *jvmti;
	struct buffer name, signature, file, rows;
	size_t class_name_size;
};

static void deallocate(jvmtiEnv *jvmti, void *memory)
{
	if (memory)
		(*jvmti)->Deallocate(jvmti, memory);
}

static void describer_free(struct describer *describer)
{
	BUFFERS_FREE(&describer->name, &describer->signature, &describer->file, &describer->rows);
}

static bool describe_class(struct describer *describer, jclass class)
{
	jvmtiEnv *jvmti = describer->jvmti;
	char *signature, *source;
	if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
		return false;
	/* "Lshop/Cart;" */
	const char *name = signature + (*signature == 'L');
	size_t length = strcspn(name, ";");
	java_put_class_name(&describer->name, name, length);
	buffer_put_u8(&describer->name, '.');
	describer->class_name_size = describer->name.size;
	if ((*jvmti)->GetSourceFileName(jvmti, class, &source) == JVMTI_ERROR_NONE) {
		java_put_source_path(&describer->file, name, length, source);
		deallocate(jvmti, source);
	}
	deallocate(jvmti, signature);
	return true;
}

/* A class file may list lines in any order. */
static void describe_lines(struct describer *describer, jmethodID id, struct method_entry *entry)
{
	jint count;
	jvmtiLineNumberEntry *table;
	if ((*describer->jvmti)->GetLineNumberTable(describer->jvmti, id, &count, &table) != JVMTI_ERROR_NONE)
		return;
	describer->rows.size = 0;
	struct line_row *rows = (struct line_row *)buffer_extend(&describer->rows, count * sizeof(*rows));
	entry->rows = rows;
	entry->row_count = rows ? count : 0;
	for (size_t i = 0; i < entry->row_count; i++)
		rows[i] = (struct line_row){.offset = table[i].start_location, .line = table[i].line_number};
	line_rows_sort(rows, entry->row_count);
	deallocate(describer->jvmti, table);
}

/* The entry borrows from the describer. */
static bool describe_method(struct describer *describer, jmethodID id, struct method_entry *entry)
{
	char *name, *descriptor;
	if ((*describer->jvmti)->GetMethodName(describer->jvmti, id, &name, &descriptor, NULL) !=
	    JVMTI_ERROR_NONE)
		return false;
	describer->name.size = describer->class_name_size;
	describer->signature.size = 0;
	java_put_text(&describer->name, name, strlen(name));
	java_put_parameters(&describer->signature, descriptor);
	deallocate(describer->jvmti, name);
	deallocate(describer->jvmti, descriptor);
	*entry = (struct method_entry){
		.id = (uintptr_t)id,
		.name = buffer_string(&describer->name),
		.signature = buffer_string(&describer->signature),
		.file = buffer_string(&describer->file),
	};
	describe_lines(describer, id, entry);
	internals_describe_method(id, entry);
	return !describer->name.failed;
}

void methods_journal_class(jvmtiEnv *jvmti, jclass class)
{
	CLEANUP(describer_free) struct describer describer = {.jvmti = jvmti};
	CLEANUP(buffer_free) struct buffer records = {0};
	jint count;
	jmethodID *ids;
	if ((*jvmti)->GetClassMethods(jvmti, class, &count, &ids) != JVMTI_ERROR_NONE)
		return;
	uint64_t time = clock_now();
	if (count && internals_method_handle(ids[0]) && describe_class(&describer, class)) {
		struct method_entry entry;
		for (jint i = 0; i < count; i++)
			if (describe_method(&describer, ids[i], &entry))
				journal_put_method(&records, time, &entry);
	}
	deallocate(jvmti, ids);
	writer_journal(&records);
}

static struct method_entry *copy_entry(const struct method_entry *entry)
{
	size_t rows_size = entry->row_count * sizeof(struct line_row);
	size_t text_size = strlen(entry->name) + 1 + strlen(entry->signature) + 1 + strlen(entry->file) + 1;
	struct method_entry *copy = malloc(sizeof(*copy) + rows_size + text_size);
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
	return copy;
}

struct method_entry *method_describe(jvmtiEnv *jvmti, JNIEnv *jni, jmethodID id)
{
	CLEANUP(describer_free) struct describer describer = {.jvmti = jvmti};
	struct method_entry entry;
	jclass class;
	if ((*jvmti)->GetMethodDeclaringClass(jvmti, id, &class) != JVMTI_ERROR_NONE)
		return NULL;
	bool described = describe_class(&describer, class) && describe_method(&describer, id, &entry);
	if (jni)
		(*jni)->DeleteLocalRef(jni, class);
	return described ? copy_entry(&entry) : NULL;
}

uint32_t method_line(const struct method_entry *method, int32_t index)
{
	size_t count = array_count_up_to(method->rows, method->row_count, offset, (int64_t)index);
	return method->row_count ? method->rows[count ? count - 1 : 0].line : 0;
}
