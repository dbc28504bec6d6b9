#include "agent/jvm/classes.h"

#include "agent/jvm/methods.h"

/* With a `counter`, only the classes for which that field of java.lang.Class is not 0. */
static void journal_classes(jvmtiEnv *jvmti, JNIEnv *jni, jfieldID counter)
{
	jint count;
	jclass *classes;
	/* In a frame of their own, so that the references go at once and -Xcheck:jni has nothing to count. */
	if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
		(*jni)->ExceptionClear(jni);
		return;
	}
	if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) == JVMTI_ERROR_NONE) {
		for (jint i = 0; i < count; i++)
			if (!counter || (*jni)->GetIntField(jni, classes[i], counter))
				methods_journal_class(jvmti, classes[i]);
		(*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
	}
	(*jni)->PopLocalFrame(jni, NULL);
}

void classes_journal_loaded(jvmtiEnv *jvmti, JNIEnv *jni)
{
	journal_classes(jvmti, jni, NULL);
}

void classes_journal_redefined(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jclass class = (*jni)->FindClass(jni, "java/lang/Class");
	jfieldID counter = class ? (*jni)->GetFieldID(jni, class, "classRedefinedCount", "I") : NULL;
	(*jni)->ExceptionClear(jni);
	if (counter)
		journal_classes(jvmti, jni, counter);
}
