/* From JDK 21 on, merely asking for a JVMTI environment makes HotSpot notify JVMTI whenever a virtual thread
 * mounts or unmounts, which nearly doubles the cost of a yield. This agent has no use for that, so it puts
 * the switch back as it found it. An agent that loads later turns it on again by its own request.
 *
 * For Agent_OnLoad only: the switch must not change while a virtual thread may be running. */
#pragma once

#include <jni.h>

/* JavaVM's GetEnv for JVMTI, without that side effect where the switch can be found. */
jint transitions_get_quiet_jvmti(JavaVM *vm, void **jvmti, jint version);
