/* The entry point of jitagent.node for a program that embeds V8. docs/node.md shows its use. */
#ifndef JITSTACK_V8_AGENT_H
#define JITSTACK_V8_AGENT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Records the code of a v8::Isolate from now on, and what it has already. Call it once for each isolate, on
 * the thread that has entered it and inside a HandleScope; NULL means the current one. It replaces the
 * isolate's JitCodeEventHandler. */
void jitagent_v8_install(void *isolate);

#ifdef __cplusplus
}
#endif

#endif
