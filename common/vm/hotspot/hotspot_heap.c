#include "common/vm/hotspot/hotspot_heap.h"

#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_flags.h"
#include "common/vm/hotspot/hotspot_methods.h"
#include "common/vm/hotspot/hotspot_stream.h"
#include "common/vm/hotspot/java_names.h"

enum { WORD = 8, DEEPEST_HIERARCHY = 64, LONGEST_STRING = 1024, MOST_FIELDS = 1 << 16 };
/* An object starts with its mark word. Its class follows or, in a compact header, is in that word's top. */
enum { CLASS_OFFSET = 8, COMPACT_CLASS_SHIFT = 42 };
/* In an array class's layout helper, a byte gives where the elements start. */
enum { ARRAY_HEADER_SHIFT = 16 };
enum { CODER_UTF16 = 1 };
/* The bits that say which optional numbers follow a field's entry in a stream. */
enum { HAS_INITIALIZER = 1 << 0, HAS_GENERIC_SIGNATURE = 1 << 2, IS_CONTENDED = 1 << 4 };

/* A field's entry before JDK 21. */
struct field_entry {
	uint16_t access, name, signature, initializer;
	uint32_t tagged_offset;
};
enum { FIELD_TAG_BITS = 2 };

struct hotspot_heap hotspot_heap_of(const struct hotspot *vm)
{
	return (struct hotspot_heap){
		vm,
		.has_narrow_references = hotspot_find_flag(vm, "UseCompressedOops").is_on,
		.has_narrow_classes = hotspot_find_flag(vm, "UseCompressedClassPointers").is_on,
		.has_compact_headers = hotspot_find_flag(vm, "UseCompactObjectHeaders").is_on,
		.reference_base = hotspot_get(vm, 0, HOTSPOT_NARROW_OOP_BASE),
		.class_base = hotspot_get(vm, 0, HOTSPOT_NARROW_CLASS_BASE),
		.reference_shift = hotspot_get(vm, 0, HOTSPOT_NARROW_OOP_SHIFT) % 32,
		.class_shift = hotspot_get(vm, 0, HOTSPOT_NARROW_CLASS_SHIFT) % 32,
		.zgc = hotspot_zgc_of(vm),
		.string_value = {"java/lang/String", "value"},
		.string_coder = {"java/lang/String", "coder"},
	};
}

static uint64_t read_number(const struct hotspot_heap *heap, uint64_t address, size_t size)
{
	uint64_t value = 0;
	return address && memory_read(heap->vm->memory, address, &value, size) ? value : 0;
}

uint64_t hotspot_root(const struct hotspot_heap *heap, uint64_t slot)
{
	return hotspot_zgc_load(heap->vm, &heap->zgc, read_number(heap, slot, WORD));
}

uint64_t hotspot_get_object(const struct hotspot_heap *heap, uint64_t structure, enum hotspot_field field)
{
	uint64_t slot =
		structure && hotspot_has(heap->vm, field) ? structure + hotspot_offset(heap->vm, field) : 0;
	return hotspot_root(heap, hotspot_has(heap->vm, HOTSPOT_HANDLE_OBJECT) ? read_number(heap, slot, WORD)
	                                                                       : slot);
}

static uint64_t class_of(const struct hotspot_heap *heap, uint64_t object)
{
	if (!object)
		return 0;
	if (!heap->has_narrow_classes)
		return read_number(heap, object + CLASS_OFFSET, WORD);
	uint64_t narrow = heap->has_compact_headers
	                          ? read_number(heap, object, WORD) >> COMPACT_CLASS_SHIFT
	                          : read_number(heap, object + CLASS_OFFSET, sizeof(uint32_t));
	return narrow ? heap->class_base + (narrow << heap->class_shift) : 0;
}

static bool pool_has_name(const struct hotspot *vm, uint64_t class, uint64_t index, const char *name)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	return text_equal(hotspot_pool_text(vm, hotspot_get(vm, class, HOTSPOT_CLASS_POOL), index, &text),
	                  name);
}

static uint64_t offset_in_entries(const struct hotspot *vm, uint64_t class, uint64_t entries,
                                  const char *name)
{
	struct field_entry entry;
	for (uint64_t i = 0, count = hotspot_get(vm, class, HOTSPOT_CLASS_FIELD_COUNT);
	     i < MIN(count, MOST_FIELDS) &&
	     memory_read(vm->memory, entries + i * sizeof(entry), &entry, sizeof(entry));
	     i++)
		if (pool_has_name(vm, class, entry.name, name))
			return entry.tagged_offset >> FIELD_TAG_BITS;
	return 0;
}

static uint64_t offset_in_stream(const struct hotspot *vm, uint64_t class, uint64_t start, const char *name)
{
	struct hotspot_stream stream = {vm, start};
	uint32_t count = hotspot_take_number(&stream);
	hotspot_take_number(&stream); /* how many fields of the VM's own follow these */
	for (uint32_t i = 0; i < count && i < MOST_FIELDS; i++) {
		enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, NUMBER_COUNT };
		uint32_t numbers[NUMBER_COUNT];
		for (int number = 0; number < NUMBER_COUNT; number++)
			numbers[number] = hotspot_take_number(&stream);
		if (pool_has_name(vm, class, numbers[NAME], name))
			return numbers[OFFSET];
		for (int left = __builtin_popcount(numbers[FLAGS] &
		                                   (HAS_INITIALIZER | HAS_GENERIC_SIGNATURE | IS_CONTENDED));
		     left; left--)
			hotspot_take_number(&stream);
	}
	return 0;
}

static uint64_t offset_of(const struct hotspot *vm, uint64_t class, const char *name)
{
	uint64_t data = hotspot_offset(vm, HOTSPOT_BYTES_DATA),
		 stream = hotspot_get(vm, class, HOTSPOT_CLASS_FIELD_STREAM);
	return stream ? offset_in_stream(vm, class, stream + data, name)
	              : offset_in_entries(vm, class, hotspot_get(vm, class, HOTSPOT_CLASS_FIELDS) + data,
	                                  name);
}

void hotspot_resolve_field(const struct hotspot *vm, uint64_t class, struct hotspot_java_field *field)
{
	CLEANUP(buffer_free) struct buffer name = {0};
	hotspot_read_class_name(vm, class, &name);
	if (!text_equal(buffer_string(&name), field->class_name))
		return;
	field->offset = offset_of(vm, class, field->name);
	field->class = class;
}

static uint64_t field_address(const struct hotspot_heap *heap, uint64_t object,
                              struct hotspot_java_field *field)
{
	uint64_t class = class_of(heap, object);
	for (int depth = 0; class && depth < DEEPEST_HIERARCHY; depth++) {
		if (!field->class)
			hotspot_resolve_field(heap->vm, class, field);
		if (class == field->class)
			return field->offset ? object + field->offset : 0;
		class = hotspot_get(heap->vm, class, HOTSPOT_CLASS_SUPER);
	}
	return 0;
}

static uint64_t read_reference(const struct hotspot_heap *heap, uint64_t slot)
{
	if (!heap->has_narrow_references)
		return hotspot_root(heap, slot);
	uint64_t narrow = read_number(heap, slot, sizeof(uint32_t));
	return narrow ? heap->reference_base + (narrow << heap->reference_shift) : 0;
}

uint64_t hotspot_object_field(const struct hotspot_heap *heap, uint64_t object,
                              struct hotspot_java_field *field)
{
	return read_reference(heap, field_address(heap, object, field));
}

/* Static fields are in the class's own object. */
uint64_t hotspot_static_object(const struct hotspot_heap *heap, uint64_t class, const char *name)
{
	uint64_t mirror = hotspot_get_object(heap, class, HOTSPOT_CLASS_MIRROR);
	uint64_t offset = mirror ? offset_of(heap->vm, class, name) : 0;
	return offset ? read_reference(heap, mirror + offset) : 0;
}

uint32_t hotspot_array_length(const struct hotspot_heap *heap, uint64_t array)
{
	size_t class_size = heap->has_compact_headers  ? 0
	                    : heap->has_narrow_classes ? sizeof(uint32_t)
	                                               : WORD;
	return array ? read_number(heap, array + CLASS_OFFSET + class_size, sizeof(uint32_t)) : 0;
}

static uint64_t array_elements(const struct hotspot_heap *heap, uint64_t array)
{
	uint64_t class = class_of(heap, array);
	return class ? array + (uint8_t)(hotspot_get(heap->vm, class, HOTSPOT_CLASS_LAYOUT) >>
	                                 ARRAY_HEADER_SHIFT)
	             : 0;
}

uint64_t hotspot_array_object(const struct hotspot_heap *heap, uint64_t array, uint32_t index)
{
	uint64_t elements = array_elements(heap, array);
	return elements ? read_reference(heap, elements + (uint64_t)index * (heap->has_narrow_references
	                                                                             ? sizeof(uint32_t)
	                                                                             : WORD))
	                : 0;
}

uint64_t hotspot_number_field(const struct hotspot_heap *heap, uint64_t object,
                              struct hotspot_java_field *field, size_t size)
{
	return read_number(heap, field_address(heap, object, field), size);
}

void hotspot_put_type(const struct hotspot_heap *heap, uint64_t object, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer name = {0};
	uint64_t class = class_of(heap, object);
	if (class)
		hotspot_read_class_name(heap->vm, class, &name);
	if (*buffer_string(&name) == '[')
		java_put_type(out, buffer_string(&name));
	else
		java_put_class_name(out, buffer_string(&name), name.size);
}

static void put_utf16(struct buffer *out, const uint16_t *units, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t point = units[i];
		if ((point & 0xfc00) == 0xd800 && i + 1 < count && (units[i + 1] & 0xfc00) == 0xdc00)
			point = 0x10000 + ((point & 0x3ff) << 10 | (units[++i] & 0x3ff));
		buffer_put_utf8(out, point);
	}
}

/* JDK 8 has an array of chars. Later ones have bytes, and a coder that says what those are. */
void hotspot_put_string(struct hotspot_heap *heap, uint64_t string, struct buffer *out)
{
	uint64_t array = hotspot_object_field(heap, string, &heap->string_value);
	uint64_t coder = field_address(heap, string, &heap->string_coder);
	union {
		uint8_t latin1[LONGEST_STRING];
		uint16_t utf16[LONGEST_STRING / 2];
	} text;
	size_t size = MIN(hotspot_array_length(heap, array) * (coder ? 1 : sizeof(uint16_t)), sizeof(text));
	if (!size || !memory_read(heap->vm->memory, array_elements(heap, array), &text, size))
		return;
	if (!coder || read_number(heap, coder, 1) == CODER_UTF16)
		put_utf16(out, text.utf16, size / sizeof(uint16_t));
	else
		for (size_t i = 0; i < size; i++)
			buffer_put_utf8(out, text.latin1[i]);
}

/* VMStructs omits the field. It follows the count of all collections from JDK 8 to 25. */
uint32_t hotspot_full_collections(const struct hotspot *vm)
{
	uint64_t heap =
		hotspot_has(vm, HOTSPOT_HEAP_COLLECTIONS) ? hotspot_get(vm, 0, HOTSPOT_COLLECTED_HEAP) : 0;
	struct {
		uint32_t all, full;
	} counts;
	return heap &&
	                       memory_read(vm->memory, heap + hotspot_offset(vm, HOTSPOT_HEAP_COLLECTIONS),
	                                   &counts, sizeof(counts)) &&
	                       counts.full <= counts.all
	               ? counts.full
	               : 0;
}
