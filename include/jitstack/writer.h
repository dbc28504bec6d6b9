/* libjitstack-writer: tells perf and jitstack about the code that your JIT generates.
 *
 * It writes jit-PID.dump, which stock `perf inject --jit` reads, and beside it jit-PID.journal, with the
 * inlined calls that jitdump cannot express. It needs libc alone, and never ends the program: after a failure
 * it says so in one line on standard error, and later calls do nothing.
 *
 * Every function is thread-safe, none is async-signal-safe, and none keeps a pointer. A forked child gets
 * files of its own. Build with `pkg-config --cflags --libs jitstack-writer`; examples/tiny_jit.c is a whole
 * program. */
#ifndef JITSTACK_WRITER_H
#define JITSTACK_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The source of the instructions from `offset` up to the next line's. */
struct jitstack_line {
	uint32_t offset;
	uint32_t line; /* 0 if not known */
	const char *file;
	/* For an inlined function: its name, and the line that calls it, whose offset is ignored. */
	const char *function;
	const struct jitstack_line *call;
};

/* Where the caller is, from `offset` up to the next rule's. Before the first rule, the return address is on
 * top of the stack. On aarch64 that is in the link register, and `has_pushed_rbp` says that it and x29 are
 * the two highest words of the frame. */
struct jitstack_frame_rule {
	uint32_t offset;
	/* Bytes from rsp to the end of the return address, which is 8 at the entry. With 0, rbp points at the
	 * caller's saved rbp, as after `push rbp; mov rbp, rsp`. */
	uint32_t size;
	bool has_pushed_rbp; /* the caller's rbp is right below the return address */
};

struct jitstack_code {
	size_t struct_size; /* sizeof(struct jitstack_code), so that fields can be added */
	const char *name;
	const void *start; /* the finished instructions, where they will run */
	uint32_t size;
	/* The rest may be left out. Both arrays go by rising offset. */
	const struct jitstack_line *lines;
	size_t line_count;
	const struct jitstack_frame_rule *frame_rules;
	size_t frame_rule_count;
	const char *tier;
};

/* Makes the files, in the folder that `jitstack record` chose, else $JITDUMPDIR, else the current one.
 * `options` may be NULL, or a list such as "dir=DIR,maxsize=100M,perfmap", which goes before all of those. */
bool jitstack_writer_start(const char *options);
/* Call it before the code first runs. Returns a number for jitstack_writer_move, or 0 with errno set: EINVAL
 * for a wrong description or inlining over 256 deep, ENOMEM, or EBADF if nothing is being written. */
uint64_t jitstack_writer_load(const struct jitstack_code *code);
void jitstack_writer_move(uint64_t load, const void *from, const void *to, uint32_t size);
/* Needless if other code is loaded at the same place. */
void jitstack_writer_unload(const void *start);
/* Needless at exit: each call leaves whole records in the files. */
void jitstack_writer_stop(void);

#ifdef __cplusplus
}
#endif

#endif
