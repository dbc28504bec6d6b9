/* What HotSpot's memory has of a class's SMAP, and of the inline functions in a Kotlin method. */
#pragma once

#include "common/vm/hotspot/hotspot_methods.h"
#include "common/vm/hotspot/java_smap.h"

/* Fills an empty map, or leaves it empty. `file` is the class's source file. */
void hotspot_read_smap(const struct hotspot *vm, uint64_t method, const char *file, struct java_smap *smap);
/* Moves the rows of a method that has been read to their source. `method` may be 0. */
void hotspot_apply_smap(const struct hotspot *vm, uint64_t method, const struct java_smap *smap,
                        struct hotspot_method *read);
