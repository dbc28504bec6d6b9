/* Gives each Ruby function an id, and journals it the first time. The id is a hash of its name and place, so
 * nothing has to follow the collector as it moves and frees bytecode. Async-signal-safe and thread-safe. */
#pragma once

#include "common/vm/cruby/cruby_frames.h"

/* Room for the longest name and path, and a method record of them. */
enum { FUNCTION_TEXT_SIZE = 5 << 10 };

/* Leaves the name and the path in `text`, each with its NUL, and may append a record to `records`. 0 if the
 * frame has no name. */
uint64_t function_note(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *text,
                       struct buffer *records);

enum { FUNCTION_CACHE_SLOTS = 1 << 12 };

struct known_function {
	uint64_t key, id;
	bool holds_labels; /* see stack_labels.h */
};

/* The functions that were seen lately, for one thread at a time. A zeroed cache is empty. */
struct function_cache {
	struct known_function slots[FUNCTION_CACHE_SLOTS];
};

/* Like function_note, but mostly without reading the name. `text` is only room to work in. */
struct known_function function_find(struct function_cache *cache, const struct cruby *vm,
                                    const struct cruby_frame *frame, struct buffer *text,
                                    struct buffer *records);
/* For fresh files. */
void functions_forget(void);
