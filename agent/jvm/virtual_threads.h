/* Gives the samples of a carrier thread what only the heap knows of its virtual thread: the older frames, the
 * name and the labels. Call on a Java thread, unless a function says otherwise. Thread-safe. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Call it first, once the layout is confirmed. It forgets the carriers of an earlier start. */
void virtual_threads_prepare(void);
/* For every prepared class, with its InstanceKlass*. */
void virtual_threads_note_class(const char *signature, uint64_t class);
/* For every thread that starts, or exists once the classes have been noted. Carriers get signalled. It is a
 * thread_visitor. */
bool virtual_threads_note_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
/* For ThreadEnd, which must be on for as long as samples are taken. */
void virtual_threads_note_thread_end(void);
/* False, having done nothing, for a platform thread. */
bool virtual_threads_set_labels(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, uint32_t set);
/* A sample_companion, for any thread. Async-signal-safe. */
void virtual_threads_on_sample(const ucontext_t *context, bool is_unpaired);
