/* The names of a JVM's threads, the locks that they wait for, and its virtual threads, from its memory. */
#pragma once

#include "common/vm/hotspot/hotspot_code.h"
#include "common/vm/hotspot/hotspot_containers.h"
#include "convert/space/vm/thread_notes.h"

/* Returns false if there are more parked virtual threads than `most_parked`, which are then left out. */
bool jvm_describe_threads(struct hotspot_heap *heap, struct hotspot_frame_slots slots,
                          struct hotspot_containers *containers, size_t most_parked,
                          struct thread_notes *notes);
