/* CPython's strings, and the attributes of its instances. Each function checks what it reads, and gives 0 or
 * nothing for an object of another type. */
#pragma once

#include "common/vm/cpython/cpython_layout.h"

/* In a build with the GIL; see cpython_object_offset. */
enum { CPYTHON_OBJECT_TYPE = 8, CPYTHON_OBJECT_LENGTH = 16, CPYTHON_BYTES_DATA = 32 };

/* The most bytes that one string is given with. */
enum { CPYTHON_LONGEST_TEXT = 2048 };

static inline uint64_t cpython_object_field(const struct cpython *vm, uint64_t object, uint32_t offset)
{
	return cpython_field(vm, object, cpython_object_offset(vm, offset));
}

/* From 3.14 on, a frame's references have tags in their low bits. */
static inline uint64_t cpython_untag(uint64_t reference)
{
	return reference & ~(uint64_t)3;
}

/* Appends a string as UTF-8, up to its first NUL. */
void cpython_put_string(const struct cpython *vm, uint64_t string, struct buffer *out);
/* Whether a string ends in a short ASCII text. */
bool cpython_string_ends_with(const struct cpython *vm, uint64_t string, const char *text);
/* The value of an attribute in an instance's own dictionary. Its name must be short, and ASCII. */
uint64_t cpython_attribute(const struct cpython *vm, uint64_t instance, const char *name);
