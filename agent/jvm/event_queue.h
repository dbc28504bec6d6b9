/* HotSpot queues the events of compiled code, and its service thread delivers them a little later.
 * Thread-safe. */
#pragma once

#include <jni.h>
#include <stdbool.h>

/* For each such event that we did not ask for ourselves. */
void event_queue_note_delivery(void);
/* Waits a few milliseconds at most. False unless all that was queued before the call has been delivered. Call
 * on a Java thread. */
bool event_queue_drain(JNIEnv *jni);
