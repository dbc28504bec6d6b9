#include "agent/jvm/label_scopes.h"

#include <stdatomic.h>

#include "agent/core/labels.h"
#include "agent/jvm/fields.h"
#include "agent/jvm/virtual_threads.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

static jvmtiEnv *_Atomic tools;

static jboolean JNICALL are_wanted(JNIEnv *jni, jclass class)
{
	return labels_are_wanted();
}

static jint JNICALL add(JNIEnv *jni, jclass class, jint outer, jstring key, jstring value)
{
	CLEANUP(buffer_free) struct buffer pair = {0};
	string_put_text(jni, key, &pair);
	buffer_put_u8(&pair, '\0');
	string_put_text(jni, value, &pair);
	buffer_put_u8(&pair, '\0');
	return pair.failed ? outer : (jint)labels_add(outer, (const char *)pair.data, pair.size);
}

static void JNICALL switch_to(JNIEnv *jni, jclass class, jthread current, jint set)
{
	if (!virtual_threads_set_labels(tools, jni, current, set))
		labels_switch(set);
}

void label_scopes_note_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const char *signature)
{
	static const JNINativeMethod methods[] = {
		{"areWanted", "()Z", are_wanted},
		{"add", "(ILjava/lang/String;Ljava/lang/String;)I", add},
		{"switchTo", "(Ljava/lang/Thread;I)V", switch_to},
	};
	/* A shaded jar may have moved the package under another. */
	jfieldID is_bound = text_ends_with(signature, "jitstack/Labels;")
	                            ? fields_find(jvmti, class, "isBound", "Z")
	                            : NULL;
	if (!is_bound)
		return;
	tools = jvmti;
	if ((*jni)->RegisterNatives(jni, class, methods, ARRAY_SIZE(methods)) == JNI_OK)
		(*jni)->SetStaticBooleanField(jni, class, is_bound, JNI_TRUE);
	(*jni)->ExceptionClear(jni);
}
