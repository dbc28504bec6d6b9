/* Journals the methods of classes for which no event will come. Call on a Java thread. */
#pragma once

#include <jvmti.h>

void classes_journal_loaded(jvmtiEnv *jvmti, JNIEnv *jni);
/* A redefined class has new methods, and no event says so. */
void classes_journal_redefined(jvmtiEnv *jvmti, JNIEnv *jni);
