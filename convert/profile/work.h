/* What a runtime was doing on its own account when a sample was taken. The names of the sample's frames and
 * of its thread tell, and each runtime's presentation lists them. A sample is of one kind of work, so the
 * kernel's time under a collector is the collector's. */
#pragma once

#include "convert/resolve/sample.h"
#include "convert/symbol/presentation.h"

/* Such as "garbage collection". */
extern const char *const work_names[WORK_COUNT];

/* An agent that sees the runtime at such work says so with a frame such as "[garbage collection]". This gives
 * WORK_PROGRAM for any other name. */
enum work work_of_label(const char *name);

/* It remembers what each frame and thread of one input tells. A zeroed one is new. */
struct work_finder {
	VECTOR(uint8_t) by_frame, by_thread;
};

/* The sample must still have all its frames. */
enum work work_find(struct work_finder *finder, const struct frame_table *table, const struct sample *sample);
void work_finder_free(struct work_finder *finder);
