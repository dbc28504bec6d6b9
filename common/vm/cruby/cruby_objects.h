/* What CRuby's objects mean, in versions 3.1 to 4.0 on 64-bit machines. Offsets that shift between patch
 * releases are not listed, but found from objects whose contents are known.
 *
 * Each function checks an object's type before it reads its fields, and gives 0 or nothing for anything else.
 * None allocates, unless a buffer that it is given has to grow. */
#pragma once

#include "common/base/buffer.h"
#include "common/vm/memory.h"

enum cruby_type {
	CRUBY_CLASS = 0x02,
	CRUBY_MODULE = 0x03,
	CRUBY_STRING = 0x05,
	CRUBY_ARRAY = 0x07,
	CRUBY_DATA = 0x0c,
	CRUBY_INTERNAL = 0x1a,
};

enum { CRUBY_TYPE_MASK = 0x1f }; /* for an object's first word */

struct cruby_version {
	int32_t major, minor;
	uint8_t frame_size, line_info; /* the size of a control frame; an offset in a bytecode's body */
	uint8_t singleton_bit;
	bool has_small_slots; /* strings and arrays are embedded the old way, and a first line is a Ruby
	                         number */
	/* Offsets: a thread's name and its node in the queue for the GVL, and a Ractor's holder of the GVL.
	 */
	uint16_t thread_name, ready_node, gvl_owner;
};

/* Where a class keeps a value. */
struct cruby_attribute {
	enum { CRUBY_NOWHERE, CRUBY_IN_SLOT, CRUBY_IN_TABLE, CRUBY_IN_FIRST_VARIABLE } place;
	uint64_t key; /* an offset, or the table's key */
};

struct cruby {
	const struct memory *memory;
	const struct cruby_version *version;
	uint64_t id_table; /* the variable that points at it */
	struct cruby_attribute class_path, attached_object;
	uint8_t gvl_shift; /* see cruby_confirm_gvl */
};

/* The addresses of two of Ruby's exported variables, and the file that has them, with its writable data. */
struct cruby_anchors {
	uint64_t api_version, array_class;
	uint64_t file_start, data_start, data_end;
};

/* False if the version is not known, or if its objects are not as we expect. */
bool cruby_identify(struct cruby *vm, const struct memory *memory, const struct cruby_anchors *anchors);

/* A word of a structure; 0 if the structure's address is 0, or cannot be read. */
static inline uint64_t cruby_field(const struct cruby *vm, uint64_t address, uint64_t offset)
{
	return address ? memory_word(vm->memory, address + offset) : 0;
}

/* The object, followed to its new place if the collector has just moved it. `flags` may be NULL. */
uint64_t cruby_object(const struct cruby *vm, uint64_t value, enum cruby_type type, uint64_t *flags);
/* The same for an object of any type. */
uint64_t cruby_follow_move(const struct cruby *vm, uint64_t object);
uint64_t cruby_element(const struct cruby *vm, uint64_t array, uint64_t index);
/* Each appends text, and returns whether there was any. */
bool cruby_put_string(const struct cruby *vm, uint64_t value, struct buffer *out);
bool cruby_put_id(const struct cruby *vm, uint64_t id, struct buffer *out);
/* "Cart#", or for a singleton class "Cart."; nothing for a class with no name. */
bool cruby_put_owner(const struct cruby *vm, uint64_t class, struct buffer *out);
/* The name of an object's class, or a label in brackets. */
void cruby_put_type(const struct cruby *vm, uint64_t object, struct buffer *out);
