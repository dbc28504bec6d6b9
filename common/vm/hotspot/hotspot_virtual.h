/* What HotSpot's memory says of virtual threads. One that has yielded keeps its frames in the heap, in a list
 * of stack chunks, and gets them back on its carrier's stack a few at a time. */
#pragma once

#include "common/vm/code_tables.h"
#include "common/vm/hotspot/hotspot_code.h"
#include "common/vm/hotspot/hotspot_heap.h"

enum hotspot_thread_field {
	JAVA_THREAD_NAME,
	JAVA_THREAD_ID,
	JAVA_THREAD_CONTINUATION,
	JAVA_CONTINUATION_TAIL,
	JAVA_CHUNK_PARENT,
	JAVA_CHUNK_SIZE,
	JAVA_CHUNK_TOP,
	JAVA_CHUNK_BOTTOM,
	JAVA_CHUNK_ARGUMENT_SIZE, /* in place of the bottom, in the first releases of JDK 21 */
	JAVA_THREAD_FIELD_COUNT,
};

struct hotspot_thread_fields {
	struct hotspot_java_field all[JAVA_THREAD_FIELD_COUNT];
	struct hotspot_frame_slots slots; /* of the VM's architecture */
};

/* With none of them resolved. */
struct hotspot_thread_fields hotspot_thread_fields(struct hotspot_frame_slots slots);

/* Returns false to stop. */
typedef bool heap_frame_visitor(void *context, struct heap_frame frame);

/* Visits the frames that a virtual thread has in the heap, innermost first. False unless that was all of
 * them. The code cache is read through `code`. It allocates nothing once the fields are resolved. */
bool hotspot_each_heap_frame(const struct hotspot_heap *heap, const struct hotspot *code,
                             struct hotspot_thread_fields *fields, uint64_t thread_object,
                             heap_frame_visitor *visit, void *context);

/* The addresses of a chunk's stack, and within that of its frames. */
struct hotspot_chunk {
	uint64_t start, top, bottom, end;
	struct hotspot_frame_slots slots;
};

/* For hotspot_virtual.c. The same for the frames of one chunk. It reads nothing of the heap outside its
 * stack. */
bool hotspot_each_chunk_frame(const struct hotspot *vm, const struct hotspot *code,
                              struct hotspot_chunk chunk, heap_frame_visitor *visit, void *context);
