/* What the gdb and lldb scripts call in libjitstack. It is private to them, and may change in any release.
 *
 * A target is one look at a core, or at a process that the debugger has stopped: close it before that runs
 * on. Text belongs to the target, and is valid until its next call. Nothing here is thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

struct jitstack_target;

/* The signals that a debugger should pass to a process which has loaded the file with this name, separated by
 * spaces. The text is constant, and usually empty. */
const char *jitstack_target_ordinary_signals(const char *module);

/* Why programs of the architecture that gdb or lldb calls `name` cannot be read, or NULL. A constant. */
const char *jitstack_target_check_architecture(const char *name);

/* A core, or with NULL a process. `symfs` may be NULL. Close the result even if it has an error. */
struct jitstack_target *jitstack_target_open(const char *core, int32_t pid, const char *symfs);
/* Why it could not be opened, or NULL. */
const char *jitstack_target_error(struct jitstack_target *target);
int32_t jitstack_target_pid(struct jitstack_target *target);
/* Those not yet given, a line each. */
const char *jitstack_target_warnings(struct jitstack_target *target);
void jitstack_target_close(struct jitstack_target *target);

/* The names of the registers that the library takes, a line each. The pc is first and the stack pointer
 * second. */
const char *jitstack_target_register_names(struct jitstack_target *target);
/* Here and below, `registers` has a value for each of those names. */
void jitstack_target_set_registers(struct jitstack_target *target, int32_t tid, const uint64_t *registers);
/* What a debugger's breakpoint has overwritten. */
void jitstack_target_restore_byte(struct jitstack_target *target, uint64_t address, uint8_t byte);

/* As `jitstack bt` prints them: the selected thread, or all. The frame with this pc and sp is marked. */
const char *jitstack_target_backtrace(struct jitstack_target *target, bool all, int32_t tid, uint64_t pc,
                                      uint64_t sp);
/* Only the side stack, of a context or, with 0, of the thread. Empty if there is none. */
const char *jitstack_target_side_backtrace(struct jitstack_target *target, int32_t tid, uint64_t context);
/* Walks from any frame of a thread. machine_frames.h describes the JSON. This never calls libbfd, of which
 * gdb has a copy of its own. */
const char *jitstack_target_machine_frames(struct jitstack_target *target, int32_t tid,
                                           const uint64_t *registers);
/* Writes those symbol files for the generated code that `folder` does not have yet, and gives the names of
 * all that are current, a line each. */
const char *jitstack_target_write_symbols(struct jitstack_target *target, const char *folder);

#pragma GCC visibility pop
