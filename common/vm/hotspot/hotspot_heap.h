/* What HotSpot's memory says of Java objects: their classes, fields and strings. An object is known by its
 * address, so the VM must stand still. Whatever is absent or unreadable is 0, and so is each field of 0. */
#pragma once

#include "common/base/buffer.h"
#include "common/vm/hotspot/hotspot_zgc.h"

/* A field of a Java class. The last two members are filled in when an instance is first met. */
struct hotspot_java_field {
	const char *class_name, *name; /* as in "java/lang/Thread" and "name" */
	uint64_t class, offset;
};

struct hotspot_heap {
	const struct hotspot *vm;
	bool has_narrow_references, has_narrow_classes, has_compact_headers;
	uint64_t reference_base, class_base;
	unsigned reference_shift, class_shift;
	struct hotspot_zgc zgc;
	struct hotspot_java_field string_value, string_coder;
};

/* `vm` must outlive the heap. */
struct hotspot_heap hotspot_heap_of(const struct hotspot *vm);

/* The object that a word outside the heap refers to. */
uint64_t hotspot_root(const struct hotspot_heap *heap, uint64_t slot);
/* The object that a field of one of the VM's own structures refers to. From JDK 16 on, that is through a
 * handle. */
uint64_t hotspot_get_object(const struct hotspot_heap *heap, uint64_t structure, enum hotspot_field field);

/* Each gives 0 unless the object is an instance of the field's class. */
uint64_t hotspot_object_field(const struct hotspot_heap *heap, uint64_t object,
                              struct hotspot_java_field *field);
uint64_t hotspot_number_field(const struct hotspot_heap *heap, uint64_t object,
                              struct hotspot_java_field *field, size_t size);

/* Fills in the field's last two members, if this is its class. */
void hotspot_resolve_field(const struct hotspot *vm, uint64_t class, struct hotspot_java_field *field);
uint64_t hotspot_static_object(const struct hotspot_heap *heap, uint64_t class, const char *name);
uint32_t hotspot_array_length(const struct hotspot_heap *heap, uint64_t array);
uint64_t hotspot_array_object(const struct hotspot_heap *heap, uint64_t array, uint32_t index);

/* Appends the name of the object's class, as Java programmers write it. */
void hotspot_put_type(const struct hotspot_heap *heap, uint64_t object, struct buffer *out);
/* Appends the start of a String as UTF-8. */
void hotspot_put_string(struct hotspot_heap *heap, uint64_t string, struct buffer *out);

/* How many collections of the whole heap have begun. G1's concurrent ones do not count. */
uint32_t hotspot_full_collections(const struct hotspot *vm);
