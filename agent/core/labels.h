/* Labels are pairs of a key and a value that a program sets for a piece of work, such as a request's route.
 * Each distinct set of them gets a number, and the journal says when a thread changes from one to another.
 *
 * Memory is bounded. Once a key has had MOST_VALUES_OF_LABEL values, any new one becomes LABEL_OVERFLOW.
 * Every function is thread-safe and keeps errno. */
#pragma once

#include <ucontext.h>

#include "common/base/buffer.h"

enum {
	MOST_LABELS_IN_SET = 16,
	LONGEST_LABEL_TEXT = 200, /* in bytes; a longer key or value is cut */
	MOST_VALUES_OF_LABEL = 500,
	MOST_LABEL_SETS = 4096,
};
#define LABEL_OVERFLOW "[other]"

/* True while a recorder wants labels. Switches before that are not remembered. Async-signal-safe. */
bool labels_are_wanted(void);
/* The number of the set that is `outer` with these labels added or replaced. `pairs` has keys and values in
 * turn, each ending in a NUL. The empty set is 0, and numbers stay valid as long as the process. */
uint32_t labels_add(uint32_t outer, const char *pairs, size_t size);
/* The same, but async-signal-safe. Gives 0 if labels are not wanted, or another caller is at work. */
uint32_t labels_add_from_handler(const char *pairs, size_t size);
/* The calling thread's samples have this set from now on. */
void labels_switch(uint32_t set);
/* The same for a runtime that learns of it later, such as in a sample's signal handler. Async-signal-safe. */
void labels_note_switch(int32_t tid, uint64_t time, uint32_t set);
/* For the sample that a handler runs with, in place of its thread's. Note those with no labels too, or
 * they might take a later one's. `thread_name` may be NULL. Async-signal-safe. */
void labels_note_sample(const ucontext_t *context, uint32_t set, const char *thread_name);

/* For activity.c. Starting journals the sets that there are. */
void labels_start(void);
void labels_stop(void);
