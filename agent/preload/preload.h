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

/* The path in `variable`, or that of the same agent for musl if this program needs it. NULL if there is none.
 */
const char *agent_path(const char *variable);
/* Loads that agent, and returns one of its functions. NULL if the recorder has no
 * such agent, or after telling it why the agent cannot be loaded. */
void *agent_entry(const char *variable, const char *name);
/* Sends the recorder a note about this process: the texts, put together. */
#define note_of_self(...) note_send(environ, 0, program_invocation_name, __VA_ARGS__, NULL)

/* Called from the library's constructor, to find the functions that exec.c stands in for. */
void exec_prepare(void);

/* How one runtime is recognised as it starts. preload.c has the table of them. */
struct agent_loader {
	/* Called from the library's constructor, in every program. May be NULL. */
	void (*prepare)(void);
	/* An environment variable that the runtime reads once it is set up, and before it runs any of the
	 * program's code, whatever its options are. May be NULL. */
	const char *startup_variable;
	/* Called whenever the program reads that variable, which may be before `prepare`, and on any thread.
	 * It must check that the program really is this runtime. */
	void (*may_be_starting)(void);
};
