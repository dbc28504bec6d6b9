/* Gives each function an id, and journals it the first time. The id is a hash of its name and place, so
 * nothing has to follow the VM as it moves and frees bytecode. Async-signal-safe and thread-safe. */
#pragma once

#include "common/base/buffer.h"

/* Room for the longest name and path, and a method record of them. */
enum { FUNCTION_TEXT_SIZE = 5 << 10 };

/* `text` has the name, a NUL and the path. May append a record to `records`. 0 if the name is empty. */
uint64_t function_id_note(struct buffer *text, uint32_t first_line, struct buffer *records);

enum { FUNCTION_CACHE_SLOTS = 1 << 12 };

struct known_function {
	uint64_t key, id;
	uint32_t detail; /* the agent's own */
};

/* The functions that were seen lately, for one thread at a time. A zeroed cache is empty. */
struct function_cache {
	struct known_function slots[FUNCTION_CACHE_SLOTS];
};

/* Returns the slot for a hash. If its id is 0, the caller fills in that and the detail. */
struct known_function *function_cache_find(struct function_cache *cache, uint64_t key);
/* From now on each function is journalled again. */
void function_ids_forget(void);
