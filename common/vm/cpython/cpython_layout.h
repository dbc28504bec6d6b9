/* Where CPython keeps what we read, in versions 3.10 to 3.14 on 64-bit machines, and how a process is checked
 * against that. Each version has a row of offsets. From 3.13 on, the process publishes those that may shift
 * between builds, and they replace the row's.
 *
 * Everything in this folder is async-signal-safe and thread-safe, unless a buffer that it is given has to
 * grow. */
#pragma once

#include "common/base/buffer.h"
#include "common/vm/memory.h"

/* How frames are tied to the native calls of _PyEval_EvalFrameDefault that run them. */
enum cpython_entries {
	CPYTHON_CFRAME_PER_FRAME, /* each frame has a call, and each call a `cframe` in a chain of its own */
	CPYTHON_CFRAME_PER_SEGMENT, /* a call runs several frames, and its `cframe` points at the innermost */
	CPYTHON_ENTRY_FRAMES,       /* a call links a dummy frame on the machine's stack among the others */
};

/* Where an instance keeps its attributes. */
enum cpython_attributes {
	CPYTHON_IN_DICT,
	CPYTHON_IN_DICT_OR_VALUES, /* two words before the object */
	CPYTHON_IN_TAGGED_WORD,    /* one word before the object */
	CPYTHON_IN_DICT_OR_INLINE,
};

/* Offsets in CPython's structures. Unless a field is a structure's first, 0 means that a version lacks it. */
struct cpython_layout {
	uint32_t minor;
	bool is_free_threaded;
	enum cpython_entries entries;
	enum cpython_attributes attributes;
	struct {
		uint32_t interpreters, gil;
	} runtime;
	struct {
		uint32_t next, threads, collector, gil_pointer;
	} interpreter;
	struct {
		uint32_t is_collecting;
	} collector;
	struct {
		uint32_t frame, cframe, pthread, tid;
	} thread;
	struct {
		uint32_t frame, previous;
	} cframe;
	struct {
		uint32_t code, previous, instruction, owner, locals, bytecode_copy;
	} frame;
	struct {
		uint32_t first_line, file, name, lines, version, bytecode, bytecode_copies;
	} code;
	struct {
		uint32_t ascii_size, compact_size, kind_shift;
	} string;
	uint32_t shared_keys; /* in a class */
};

/* No frame or code object has a field that we read past this. */
enum { CPYTHON_LARGEST_HEAD = 256 };

struct cpython {
	const struct memory *memory;
	struct cpython_layout layout;
	uint64_t runtime, code_type, string_type, bytes_type; /* the addresses of exported variables */
};

/* The export that every CPython has, by which its file is found. */
#define CPYTHON_MARK "_PyEval_EvalFrameDefault"

/* Returns the address of one of CPython's exports, or 0. */
typedef uint64_t cpython_lookup(void *context, const char *name);

/* Reads only static data, so it works before the interpreter has started. If the version is not known, or its
 * structures are not as we expect, it returns false and appends the reason to `why_not`. */
bool cpython_identify(struct cpython *vm, const struct memory *memory, cpython_lookup *lookup, void *context,
                      struct buffer *why_not);

/* A word of a structure; 0 if the structure's address is 0, or cannot be read. */
static inline uint64_t cpython_field(const struct cpython *vm, uint64_t address, int64_t offset)
{
	return address ? memory_word(vm->memory, address + offset) : 0;
}

/* Where a field of an object is, given its offset in a build with the GIL. Without, headers are longer. */
static inline uint32_t cpython_object_offset(const struct cpython *vm, uint32_t offset)
{
	return offset + (vm->layout.is_free_threaded ? 2 * sizeof(uint64_t) : 0);
}
