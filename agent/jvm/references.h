/* A frame for JNI's local references, so that they all go at once. No exception is left pending. */
#pragma once

#include <jni.h>
#include <stdbool.h>

enum { SPARE_REFERENCES = 16 };

/* If it succeeds, call references_end. */
static inline bool references_begin(JNIEnv *jni)
{
	if ((*jni)->PushLocalFrame(jni, SPARE_REFERENCES) == JNI_OK)
		return true;
	(*jni)->ExceptionClear(jni);
	return false;
}

/* After JVMTI has made a list of them, of which -Xcheck:jni would warn. */
static inline void references_reserve(JNIEnv *jni, jint count)
{
	if ((*jni)->EnsureLocalCapacity(jni, count + SPARE_REFERENCES) != JNI_OK)
		(*jni)->ExceptionClear(jni);
}

static inline void references_end(JNIEnv *jni)
{
	(*jni)->PopLocalFrame(jni, NULL);
}
