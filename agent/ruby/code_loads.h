/* Turns code that a JIT has just written into jitdump loads. Ruby compiles a method's blocks when it first
 * reaches them, so the code is the current frame's. Its lines come from the addresses of bytecode in it. */
#pragma once

#include "agent/ruby/host.h"

/* These are for one thread at a time. The first tells where code may lie. */
void code_loads_note_region(const uint8_t *start, size_t size);
/* For the thread that has compiled it. */
void code_load_fresh(const struct ruby_host *host, const uint8_t *start, size_t size);
/* For code of no known method. */
void code_load_stub(const struct ruby_host *host, const uint8_t *start, size_t size);
