/* Reads the fields of the JDK's own objects. No Java code runs, so no class is loaded or initialized and no
 * Java lock is taken, as they may be by JNI's GetFieldID. Call on a Java thread. Thread-safe. */
#pragma once

#include <jvmti.h>

#include "common/base/buffer.h"

/* A field of a class that extends Object directly. It is looked up when it is first read. */
struct java_field {
	const char *name, *signature;
	_Atomic jfieldID id;
};

/* Of java.lang.Thread. The second is its JavaThread*, which is 0 in a virtual thread and in one that has
 * ended. */
extern struct java_field java_thread_id, java_thread_in_vm;

/* Among those that the class itself declares. NULL if it has none such. */
jfieldID fields_find(jvmtiEnv *jvmti, jclass class, const char *name, const char *signature);

/* `object` must be an instance of the field's class, or NULL. Each gives nothing if it is NULL, or if this
 * JDK lacks the field. The first makes a local reference. */
jobject field_object(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field);
jlong field_long(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field);
/* Appends a String as UTF-8. */
void field_put_text(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field,
                    struct buffer *out);
/* The same for a String at hand, which may be NULL. */
void string_put_text(JNIEnv *jni, jstring string, struct buffer *out);
