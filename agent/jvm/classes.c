/* No one can redefine a class while it is being prepared, so it is then read directly. At any other time a
 * redefinition may free the methods that we are reading, so they are read from copies, which cannot fault. */
#include "agent/jvm/classes.h"

#include <stdlib.h>

#include "agent/core/own_memory.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/methods.h"
#include "common/base/alloc.h"
#include "common/vm/hotspot_methods.h"

enum { MOST_VERSIONS = 1 << 12 };

void classes_journal_prepared(jvmtiEnv *jvmti, JNIEnv *jni, jclass class)
{
	struct hotspot vm = internals_vm(&direct_memory);
	methods_journal_class(jvmti, class, &vm, internals_class_address(jvmti, jni, class), clock_now());
}

static void journal_all_versions(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const struct hotspot *vm,
                                 uint64_t time)
{
	jint status;
	if ((*jvmti)->GetClassStatus(jvmti, class, &status) != JVMTI_ERROR_NONE ||
	    !(status & JVMTI_CLASS_STATUS_PREPARED))
		return;
	uint64_t version = internals_class_address(jvmti, jni, class);
	for (int i = 0; version && i < MOST_VERSIONS; i++, version = hotspot_previous_version(vm, version))
		methods_journal_class(jvmti, class, vm, version, time);
}

void classes_journal_loaded(jvmtiEnv *jvmti, JNIEnv *jni)
{
	AUTO_FREE struct copied_pages *pages = calloc(1, sizeof(*pages));
	struct memory memory = copied_memory(pages);
	struct hotspot vm = internals_vm(&memory);
	uint64_t time = clock_now();
	jint count;
	jclass *classes;
	/* In a frame of their own, so that the references go at once and -Xcheck:jni has nothing to count. */
	if (!pages || (*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
		(*jni)->ExceptionClear(jni);
		return;
	}
	if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) == JVMTI_ERROR_NONE) {
		for (jint i = 0; i < count; i++)
			journal_all_versions(jvmti, jni, classes[i], &vm, time);
		(*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
	}
	(*jni)->PopLocalFrame(jni, NULL);
}

void classes_journal_redefined(jvmtiEnv *jvmti, JNIEnv *jni, const jclass *first, size_t stride, size_t count,
                               uint64_t time)
{
	AUTO_FREE struct copied_pages *pages = calloc(1, sizeof(*pages));
	struct memory memory = copied_memory(pages);
	struct hotspot vm = internals_vm(&memory);
	for (size_t i = 0; pages && i < count; i++) {
		jclass class = *(const jclass *)((const char *)first + i * stride);
		methods_journal_class(jvmti, class, &vm, internals_class_address(jvmti, jni, class), time);
	}
}
