/* Journals each new version of a class that another agent redefines or retransforms.
 *
 * JVMTI has no event for after a redefinition. ClassFileLoadHook comes before it, and costs the JVM its
 * shared classes. But every HotSpot environment calls through one table of functions, so the two functions
 * that replace classes are wrapped there. The wrappers pass arguments and results on unchanged, and stay for
 * the life of the process. */
#pragma once

#include <jvmti.h>

/* Call from one thread at a time, and only on a HotSpot. A second call does nothing. */
void redefinition_follow(JavaVM *vm, jvmtiEnv *jvmti);
