#include "common/vm/cruby/cruby_objects.h"

#include <string.h>

#include "common/base/alloc.h"

enum { WORD = 8, MOVED = 0x1e, OBJECT_CLASS = 8, MOVED_DESTINATION = 16, LOWEST_OBJECT = 4096 };
enum { EMBEDDING_FLAG = 1 << 13, LENGTH = 16, STRING_BYTES = 24, ARRAY_ITEMS = 32, LONGEST_STRING = 1024 };
enum { SMALL_STRING_SHIFT = 14, SMALL_STRING_MASK = 31, ARRAY_LENGTH_SHIFT = 15 };
enum { IDS_PER_BLOCK = 512, ID_SCOPE_BITS = 4, OPERATOR_IDS = 256 };
enum { FIRST_HEAP_SIZE = 16 << 20 }; /* what Ruby makes as it starts lies this close together */
enum { LARGEST_CLASS_SLOT = 320, CLASS_EXTENSION = 24, EXTENSION_TABLE = 8 };
enum {
	TABLE_END = 40,
	TABLE_ENTRIES = 48,
	ENTRY_SIZE = 24,
	ENTRY_KEY = 8,
	ENTRY_VALUE = 16,
	MOST_ENTRIES = 64
};

static const struct cruby_version versions[] = {
	{3, 1, .frame_size = 64, .line_info = 120, .singleton_bit = 12, .has_small_slots = true,
         .thread_name = 352, .ready_node = 104, .gvl_owner = 336},
	{3, 2, .frame_size = 64, .line_info = 112, .singleton_bit = 12, .thread_name = 304, .ready_node = 56,
         .gvl_owner = 336},
	{3, 3, .frame_size = 56, .line_info = 112, .singleton_bit = 12, .thread_name = 432, .ready_node = 72,
         .gvl_owner = 328},
	{3, 4, .frame_size = 56, .line_info = 112, .singleton_bit = 13, .thread_name = 448, .ready_node = 72,
         .gvl_owner = 328},
	{4, 0, .frame_size = 56, .line_info = 112, .singleton_bit = 13, .thread_name = 448, .ready_node = 72,
         .gvl_owner = 256},
};

uint64_t cruby_object(const struct cruby *vm, uint64_t value, enum cruby_type type, uint64_t *flags)
{
	uint64_t found = value >= LOWEST_OBJECT && value % WORD == 0 ? cruby_field(vm, value, 0) : 0;
	if ((found & CRUBY_TYPE_MASK) == MOVED) {
		value = cruby_field(vm, value, MOVED_DESTINATION);
		found = cruby_field(vm, value, 0);
	}
	if (flags)
		*flags = found;
	return (found & CRUBY_TYPE_MASK) == type ? value : 0;
}

uint64_t cruby_follow_move(const struct cruby *vm, uint64_t object)
{
	return (cruby_field(vm, object, 0) & CRUBY_TYPE_MASK) == MOVED
	               ? cruby_field(vm, object, MOVED_DESTINATION)
	               : object;
}

uint64_t cruby_element(const struct cruby *vm, uint64_t array, uint64_t index)
{
	uint64_t flags, length_mask = vm->version->has_small_slots ? 0x03 : 0x7f;
	array = cruby_object(vm, array, CRUBY_ARRAY, &flags);
	if (array && (flags & EMBEDDING_FLAG))
		return index < (flags >> ARRAY_LENGTH_SHIFT & length_mask)
		               ? cruby_field(vm, array, LENGTH + index * WORD)
		               : 0;
	return index < cruby_field(vm, array, LENGTH)
	               ? cruby_field(vm, cruby_field(vm, array, ARRAY_ITEMS), index * WORD)
	               : 0;
}

/* For a string the flag means the opposite of what it does for an array. */
bool cruby_put_string(const struct cruby *vm, uint64_t value, struct buffer *out)
{
	uint64_t flags, string = cruby_object(vm, value, CRUBY_STRING, &flags);
	uint64_t length = cruby_field(vm, string, LENGTH), start = string + STRING_BYTES;
	if (flags & EMBEDDING_FLAG) {
		start = cruby_field(vm, string, STRING_BYTES);
	} else if (string && vm->version->has_small_slots) {
		length = flags >> SMALL_STRING_SHIFT & SMALL_STRING_MASK;
		start = string + LENGTH;
	}
	length = MIN(length, LONGEST_STRING);
	char *text = length ? (char *)buffer_extend(out, length) : NULL;
	if (!text)
		return false;
	size_t kept = memory_read(vm->memory, start, text, length) ? strnlen(text, length) : 0;
	out->size -= length - kept;
	return kept;
}

static bool is_string(const struct cruby *vm, uint64_t value, const char *wanted)
{
	uint8_t bytes[32];
	struct buffer text = buffer_over(bytes, sizeof(bytes));
	return cruby_put_string(vm, value, &text) && text.size == strlen(wanted) &&
	       !memcmp(bytes, wanted, text.size);
}

/* The table is an array of blocks, in which each ID has its string and then its symbol. */
static uint64_t id_string(const struct cruby *vm, uint64_t table, uint64_t id)
{
	uint64_t serial = id < OPERATOR_IDS ? id : id >> ID_SCOPE_BITS;
	return cruby_element(vm, cruby_element(vm, table, serial / IDS_PER_BLOCK),
	                     serial % IDS_PER_BLOCK * 2);
}

bool cruby_put_id(const struct cruby *vm, uint64_t id, struct buffer *out)
{
	return cruby_put_string(vm, id_string(vm, cruby_field(vm, vm->id_table, 0), id), out);
}

/* In 3.1, a class's variables are in a hash table. Gives the address of entry `index`, or 0. */
static uint64_t table_entry(const struct cruby *vm, uint64_t class, uint64_t index)
{
	uint64_t table = cruby_field(vm, cruby_field(vm, class, CLASS_EXTENSION), EXTENSION_TABLE);
	return index < MOST_ENTRIES && index < cruby_field(vm, table, TABLE_END)
	               ? cruby_field(vm, table, TABLE_ENTRIES) + index * ENTRY_SIZE
	               : 0;
}

static uint64_t attribute_of(const struct cruby *vm, uint64_t class, struct cruby_attribute attribute)
{
	if (attribute.place == CRUBY_IN_SLOT)
		return cruby_field(vm, class, attribute.key);
	if (attribute.place == CRUBY_IN_FIRST_VARIABLE)
		return cruby_field(vm, cruby_field(vm, class, attribute.key), 0);
	for (uint64_t i = 0, entry; attribute.place == CRUBY_IN_TABLE && (entry = table_entry(vm, class, i));
	     i++)
		if (cruby_field(vm, entry, ENTRY_KEY) == attribute.key)
			return cruby_field(vm, entry, ENTRY_VALUE);
	return 0;
}

static uint64_t class_or_module(const struct cruby *vm, uint64_t value, uint64_t *flags)
{
	return cruby_object(vm, value, CRUBY_CLASS, flags) ?: cruby_object(vm, value, CRUBY_MODULE, flags);
}

/* A class inside a nameless one is called "#<Class:0x...>::Name", which would differ between runs. */
static bool put_class_name(const struct cruby *vm, uint64_t class, struct buffer *out)
{
	size_t start = out->size;
	if (cruby_put_string(vm, attribute_of(vm, class, vm->class_path), out) && out->data[start] != '#')
		return true;
	out->size = start;
	return false;
}

bool cruby_put_owner(const struct cruby *vm, uint64_t class, struct buffer *out)
{
	uint64_t flags;
	class = class_or_module(vm, class, &flags);
	bool is_singleton =
		(flags & CRUBY_TYPE_MASK) == CRUBY_CLASS && (flags >> vm->version->singleton_bit & 1);
	if (is_singleton)
		class = class_or_module(vm, attribute_of(vm, class, vm->attached_object), NULL);
	if (!put_class_name(vm, class, out))
		return false;
	buffer_put_u8(out, is_singleton ? '.' : '#');
	return true;
}

/* The VM's own objects have no class, or something else in its place. */
void cruby_put_type(const struct cruby *vm, uint64_t object, struct buffer *out)
{
	uint64_t class = cruby_object(vm, object, CRUBY_INTERNAL, NULL)
	                         ? 0
	                         : cruby_object(vm, cruby_field(vm, object, OBJECT_CLASS), CRUBY_CLASS, NULL);
	if (!class || !put_class_name(vm, class, out))
		buffer_put_text(out, class ? "[anonymous class]" : "[internal]");
}

static bool is_wanted(const struct cruby *vm, uint64_t value, uint64_t wanted_object)
{
	return wanted_object ? value == wanted_object : is_string(vm, value, "Array");
}

/* Where a class keeps `wanted_object`, or with 0 the string "Array". */
static struct cruby_attribute find_attribute(const struct cruby *vm, uint64_t class, uint64_t wanted_object)
{
	if (vm->version->has_small_slots) {
		for (uint64_t i = 0, entry; (entry = table_entry(vm, class, i)); i++)
			if (is_wanted(vm, cruby_field(vm, entry, ENTRY_VALUE), wanted_object))
				return (struct cruby_attribute){CRUBY_IN_TABLE,
				                                cruby_field(vm, entry, ENTRY_KEY)};
		return (struct cruby_attribute){0};
	}
	for (uint64_t offset = 2 * (uint64_t)WORD; offset < LARGEST_CLASS_SLOT; offset += WORD) {
		if (is_wanted(vm, cruby_field(vm, class, offset), wanted_object))
			return (struct cruby_attribute){CRUBY_IN_SLOT, offset};
		if (is_wanted(vm, cruby_field(vm, cruby_field(vm, class, offset), 0), wanted_object))
			return (struct cruby_attribute){CRUBY_IN_FIRST_VARIABLE, offset};
	}
	return (struct cruby_attribute){0};
}

/* Most words there lead into the file itself, or nowhere, and following them is slow. So only those within
 * `reach` of a known object are tried. */
static uint64_t find_id_table(const struct cruby *vm, const struct cruby_anchors *anchors, uint64_t object,
                              uint64_t reach)
{
	for (uint64_t at = ALIGN_UP(anchors->data_start, WORD); at < anchors->data_end; at += WORD) {
		uint64_t value = cruby_field(vm, at, 0);
		bool is_in_file = value >= anchors->file_start && value < anchors->data_end;
		if (!is_in_file && MAX(value, object) - MIN(value, object) <= reach &&
		    is_string(vm, id_string(vm, value, '+'), "+"))
			return at;
	}
	return 0;
}

bool cruby_identify(struct cruby *vm, const struct memory *memory, const struct cruby_anchors *anchors)
{
	int32_t number[2] = {0};
	*vm = (struct cruby){memory};
	memory_read(memory, anchors->api_version, number, sizeof(number));
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		if (versions[i].major == number[0] && versions[i].minor == number[1])
			vm->version = &versions[i];
	uint64_t array =
		vm->version ? cruby_object(vm, cruby_field(vm, anchors->array_class, 0), CRUBY_CLASS, NULL)
			    : 0;
	if (!array)
		return false;
	vm->class_path = find_attribute(vm, array, 0);
	vm->attached_object = find_attribute(vm, cruby_field(vm, array, OBJECT_CLASS), array);
	vm->id_table = find_id_table(vm, anchors, array, FIRST_HEAP_SIZE)
	                       ?: find_id_table(vm, anchors, array, UINT64_MAX);
	return vm->id_table && vm->class_path.place && vm->attached_object.place;
}
