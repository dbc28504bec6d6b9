/* The file in which `jitstack record` stores the user frames that it has unwound: one stack for each sample
 * of the perf.data beside it, in the same order. docs/recording-folder.md gives the fields. Numbers here are
 * stored: never reuse one. */
#pragma once

#define STACKS_FILE "stacks.zst"

enum { STACKS_MAGIC = 0x4B54534A, STACKS_VERSION = 1 };

/* A stack begins with its enum walk_end, and these above that. */
enum stored_stack_flag {
	STORED_END_MASK = 0xf,
	STORED_WAS_UNWOUND = 1 << 4,
	STORED_COPY_WAS_FULL = 1 << 5,
};

/* Frames and owners are numbered from 1 as they are defined. In place of a number, this defines the next. */
enum { STORED_DEFINITION = 0 };

enum stored_frame_flag {
	STORED_IS_CALLER = 1 << 0,
	STORED_IS_APPROXIMATE = 1 << 1,
	/* Its place is whatever the process has at its address at the time of the sample. */
	STORED_BY_ADDRESS = 1 << 2,
	STORED_HAS_CODE = 1 << 3,
	STORED_HAS_METHOD = 1 << 4,
	STORED_IS_SIDE_FRAME = 1 << 5,
	STORED_IS_MAPPED = 1 << 6,
	STORED_HAS_GAP = 1 << 7,
	STORED_IS_REPLACED = 1 << 8,
	/* A signal's trampoline, whose place is that of the return address itself. */
	STORED_FOLLOWS_NO_CALL = 1 << 9,
};

/* What frames refer to. */
enum stored_owner_kind { STORED_CODE = 1, STORED_METHOD = 2, STORED_LABEL = 3 };
