/* Records code that exists already, by making up the events that V8 sent, or would have sent, as it made that
 * code. Call on the isolate's thread, and only for a V8 whose layout is known. Nothing here moves an object.
 */
#pragma once

#include "agent/v8/host.h"
#include "common/vm/v8/v8_roots.h"

/* All isolates share the builtins in V8's binary, and each may have a copy in its code range. Returns the one
 * that the isolate's code calls. */
struct address_range record_builtins(const struct v8_host *host, void *isolate, const struct v8_roots *roots,
                                     bool with_shared_copy);
/* Its bytecode and Sparkplug code, its own copy of the interpreter's trampoline, or its asm.js module. */
void record_existing_function(const struct v8_host *host, void *isolate, uint64_t function);
/* `managed` is the object that holds the script's compiled module. Any other value is ignored. */
void record_existing_webassembly(const struct v8_host *host, void *isolate, uint64_t script,
                                 uint64_t managed);
/* The machine code that starts in one page of the code range, and has had no load from `first_index` on. Dead
 * code is found too, and may point anywhere, so the host's memory must be a guarded one. */
void record_unlisted_code(const struct v8_host *host, void *isolate, uint64_t page, uint64_t first_index);
