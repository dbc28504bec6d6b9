/* libjitstack: the symbolized stacks of a recording, a core or a running process, one at a time.
 *
 * The fields mean what those of `jitstack convert -f jsonl` do. Strings are never NULL: one that is not known
 * is empty. They hold whatever bytes the profiled program chose, so escape them for display. Later versions
 * may add fields to the end of each struct.
 *
 * The library prints nothing, and aborts only if memory runs out. Use it from one thread at a time. An open
 * reader may have a thread of its own, so a forked child must neither use nor close one that it inherits.
 *
 * Build with `pkg-config --cflags --libs jitstack`; examples/hottest_line.c is a whole program. */
#ifndef JITSTACK_READER_H
#define JITSTACK_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It stays valid until its reader is closed. Within a reader, equal frames are the same object. */
struct jitstack_frame {
	const char *name; /* "[unknown]" if not known */
	const char *signature, *file, *module, *tier;
	const char *runtime;   /* as in JSON Lines, such as "native", "kernel" or "jvm" */
	const char *kind;      /* "compiled", "inlined", "interpreted", "stub" or "unknown" */
	uint32_t line, column; /* 0 if not known */
	bool approximate;
};

/* A sample or, in a core or a process, a thread or parked fiber. It is valid until the next one is read. */
struct jitstack_stack {
	const struct jitstack_frame *const *frames; /* from the leaf to the root */
	const uint64_t *addresses;                  /* each frame's pc */
	size_t frame_count;
	const char *end;  /* "root", or why the walk stopped */
	int32_t pid, tid; /* -1 if not known */
	const char *thread, *event;
	uint64_t time, weight; /* 0 if not known */
	uint64_t count;        /* 1, but for a line of folded stacks */
	int32_t signal;        /* that ended the process, in the thread that it came to; else 0 */
};

struct jitstack_reader_options {
	size_t struct_size;  /* sizeof(struct jitstack_reader_options), so that fields can be added */
	const char *symfs;   /* a root to look under first for the program's files, or NULL */
	const char *jit_dir; /* a further folder with jitdumps and perf maps, or NULL */
};

struct jitstack_reader;

/* None of these returns NULL: a reader that could not be opened has no stacks, and an error. `options` may be
 * NULL. */

/* Whatever `jitstack convert` takes: a recording's folder, a perf.data file, JSON Lines or folded stacks. */
struct jitstack_reader *jitstack_reader_open(const char *path, const struct jitstack_reader_options *options);
struct jitstack_reader *jitstack_reader_open_core(const char *path,
                                                  const struct jitstack_reader_options *options);
/* Stops the process while its stacks are copied, as `jitstack bt -p` does. */
struct jitstack_reader *jitstack_reader_open_process(int32_t pid,
                                                     const struct jitstack_reader_options *options);

/* NULL at the end, and after an error. */
const struct jitstack_stack *jitstack_reader_next(struct jitstack_reader *reader);
/* Why the stacks ended early, or NULL. Valid until the reader is closed, as the warnings are. */
const char *jitstack_reader_error(const struct jitstack_reader *reader);
/* What has gone wrong so far without stopping the work, such as a missing file. NULL past the last. */
const char *jitstack_reader_warning(const struct jitstack_reader *reader, size_t index);
void jitstack_reader_close(struct jitstack_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
