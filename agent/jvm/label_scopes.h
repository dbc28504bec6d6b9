/* The native methods of jitstack.Labels, the class by which a program labels its work. Thread-safe. */
#pragma once

#include <jvmti.h>

/* Binds the methods if this prepared class is that one, in any class loader. Call on a Java thread. */
void label_scopes_note_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const char *signature);
