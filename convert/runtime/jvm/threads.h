/* The names of a JVM's threads and the locks that they wait for, from its memory. */
#pragma once

#include "common/vm/hotspot/hotspot_heap.h"
#include "convert/space/vm/thread_notes.h"

void jvm_describe_threads(struct hotspot_heap *heap, struct thread_notes *notes);
