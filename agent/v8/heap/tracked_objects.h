/* The sampled objects of one isolate, each behind a weak handle, and what the collections make of them. Call
 * all but the last function on the isolate's thread. */
#pragma once

#include "agent/core/sampling/allocations.h"
#include "common/vm/v8/v8_objects.h"

struct tracked_object {
	struct tracked_object *next;
	uint64_t *handle; /* NULL once the object is dead */
	uint64_t id;
	uint64_t born; /* how many collections came before it */
	bool is_promoted, has_survived;
};

/* Zero it to begin. */
struct tracked_objects {
	struct tracked_object *young, *old;
	uint64_t collections;
	bool is_marking;        /* a full collection is under way, beside the program */
	uint64_t marking_began; /* after so many collections */
};

/* NULL if there is no memory for it. */
struct tracked_object *tracked_object_new(void *isolate, uint64_t object, uint64_t id);
void tracked_object_free(struct tracked_object *object);

/* Takes the object over. No collection may have run since it was allocated. */
void tracked_objects_add(struct tracked_objects *objects, struct tracked_object *object);
void tracked_objects_before_collection(struct tracked_objects *objects, const struct v8 *vm, bool is_full);
void tracked_objects_note_marking(struct tracked_objects *objects);
void tracked_objects_after_collection(struct tracked_objects *objects, bool is_full);
/* Lets go of the old objects that are no longer to be tracked. */
void tracked_objects_thin_out(struct tracked_objects *objects);
/* Lets go of all, and reports nothing. */
void tracked_objects_clear(struct tracked_objects *objects);
/* The same for a worker that ends. Its objects are reported as freed a second later, so that they still count
 * if it ends because the process does. */
void tracked_objects_orphan(struct tracked_objects *objects);
/* Call it regularly, on any thread. */
void tracked_objects_forget_orphans(void);
