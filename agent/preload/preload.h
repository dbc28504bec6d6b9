/* The library that `jitstack record` preloads into every program below its command. It recognises a runtime
 * from inside, as that starts, and only then loads its agent. Where that cannot be done, it tells the
 * recorder why, and the program runs on. No option is put where the runtime could refuse it or a child
 * inherit it.
 *
 * A loader ends a program whose preloaded library has an import that it cannot resolve. So this one imports
 * only what musl and glibc 2.17 both have, and finds all else with next_function. */
#pragma once

#define EXPORT __attribute__((visibility("default")))

/* What the program would have called without this library, or NULL. It allocates nothing, but takes the
 * loader's lock, so it is for the start of a program and not for a forked child. */
void *next_function(const char *name);
/* dlopen and dlsym, which leave no message for the program's next dlerror. `failure` may be NULL. */
void *open_library(const char *path, const char **failure);
void *find_symbol(void *library, const char *name);

/* Loads the agent whose path is in `variable`, and returns one of its functions. NULL if the recorder has no
 * such agent, or after telling it why the agent cannot be loaded. */
void *agent_entry(const char *variable, const char *name);
/* Sends the recorder a note about this process: the texts, put together. */
#define note_of_self(...) note_send(environ, 0, program_invocation_name, __VA_ARGS__, NULL)

/* The program is starting. */
void exec_prepare(void);
void jvm_prepare(void);
void node_prepare(void);
/* The program has asked for a variable that this runtime reads as it starts. */
void node_may_be_starting(void);
void ruby_may_be_starting(void);
