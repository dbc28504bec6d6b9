/* What a sampled allocation has become. These read the heap directly, so call them on the isolate's thread,
 * outside a collection, and for an object that V8 has initialised. */
#pragma once

#include "common/vm/v8/v8_objects.h"

enum { KNOWN_MAP_COUNT = 64 };

/* Words that have proved to be maps. Zero it to begin, and after each full collection. */
struct known_maps {
	uint64_t maps[KNOWN_MAP_COUNT];
};

/* Call it for each new allocation before V8 initialises that: V8 does not export the types of its fillers. */
void object_learn_from_filler(const struct v8 *vm, uint64_t filler, size_t size);
/* True for the gap that Array.prototype.shift leaves where an array's elements began. */
bool object_is_filler(const struct v8 *vm, uint64_t object);
/* Appends the name of its constructor or, for what JavaScript cannot see, what it is part of. */
void object_put_type(const struct v8 *vm, uint64_t object, struct buffer *out);
/* True if an allocation of `size` bytes holds more than one object of the program's. An object's elements,
 * properties and boxed numbers count as parts of it. No collection may have run since. */
bool object_is_folded(const struct v8 *vm, uint64_t first, size_t size, struct known_maps *known);
