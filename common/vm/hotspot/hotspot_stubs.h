/* The names of the stubs that share a blob, such as call_stub and jlong_disjoint_arraycopy. HotSpot keeps a
 * list of them, which VMStructs leaves out, so it is found by its shape. */
#pragma once

#include "common/vm/hotspot/hotspot_code.h"

/* Searches libjvm's writable data for the list, and visits what is on it. */
void hotspot_each_stub(const struct hotspot *vm, uint64_t data_start, uint64_t data_end,
                       hotspot_code_visitor *visit, void *context);
