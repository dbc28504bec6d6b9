#include "common/vm/hotspot/hotspot_smap.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { WORD = 8, UTF8_TAG = 1, LONGEST_SMAP = 1 << 22, MOST_INLINE_RANGES = 1024 };

/* The flags of a ConstMethod that say which tables are at its end. They are the same from JDK 8 to 25. */
enum {
	HAS_CHECKED_EXCEPTIONS = 0x2,
	HAS_LOCAL_VARIABLES = 0x4,
	HAS_EXCEPTION_TABLE = 0x8,
	HAS_GENERIC_SIGNATURE = 0x10,
	HAS_PARAMETERS = 0x20,
	HAS_ANNOTATIONS = 0x780, /* a bit and a pointer for each of four kinds */
};
enum { PARAMETER_SIZE = 4, CHECKED_EXCEPTION_SIZE = 2, HANDLER_SIZE = 8 };

struct local_variable {
	uint16_t start, size, name, descriptor, signature, slot;
};

/* HotSpot keeps the attribute only if an agent asked for that as the JVM started. */
static void read_attribute(const struct hotspot *vm, uint64_t class, struct buffer *text)
{
	uint64_t at = hotspot_get(vm, class, HOTSPOT_CLASS_SMAP);
	for (char byte; at && text->size < LONGEST_SMAP && memory_read(vm->memory, at++, &byte, 1) && byte;)
		buffer_put_u8(text, byte);
}

/* The empty text, unless the pool has text at that index. */
static const char *constant_text(const struct hotspot *vm, uint64_t pool, uint64_t index, struct buffer *text)
{
	uint64_t tags = hotspot_has(vm, HOTSPOT_BYTES_DATA) ? hotspot_get(vm, pool, HOTSPOT_POOL_TAGS) : 0;
	uint8_t tag = 0;
	if (tags && index < hotspot_get(vm, pool, HOTSPOT_POOL_LENGTH))
		memory_read(vm->memory, tags + hotspot_offset(vm, HOTSPOT_BYTES_DATA) + index, &tag, 1);
	return hotspot_pool_text(vm, pool, tag == UTF8_TAG ? index : 0, text);
}

/* From 1.8 on, Kotlin repeats it in an annotation, whose strings stay in the constant pool. A long one is
 * split over several. */
static void read_annotation(const struct hotspot *vm, uint64_t pool, struct buffer *text)
{
	CLEANUP(buffer_free) struct buffer part = {0};
	uint64_t count = MIN(hotspot_get(vm, pool, HOTSPOT_POOL_LENGTH), UINT16_MAX);
	for (uint64_t i = 1;
	     i < count && text->size < LONGEST_SMAP && !text_ends_with(buffer_string(text), "\n*E\n"); i++)
		if (text_after(constant_text(vm, pool, i, &part), "SMAP\n") || text->size)
			buffer_put_text(text, buffer_string(&part));
}

void hotspot_read_smap(const struct hotspot *vm, uint64_t method, const char *file, struct java_smap *smap)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	uint64_t class = hotspot_class_of(vm, method);
	if (class)
		read_attribute(vm, class, &text);
	if (class && !text.size && (text_ends_with(file, ".kt") || text_ends_with(file, ".kts")))
		read_annotation(vm, hotspot_pool_of(vm, method), &text);
	if (text.size)
		java_smap_parse(smap, buffer_string(&text));
}

/* Each table ends with its count. Returns where the table starts. */
static uint64_t table_before(const struct hotspot *vm, uint64_t end, size_t item_size)
{
	uint16_t count = 0;
	memory_read(vm->memory, end - sizeof(count), &count, sizeof(count));
	return end - sizeof(count) - count * item_size;
}

/* The tables are laid out backward from the end of the ConstMethod. 0 if it has no local variables. */
static uint64_t local_variables_end(const struct hotspot *vm, uint64_t constant_part)
{
	uint64_t flags = hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_FLAGS) |
	                 hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_FLAG_SET);
	uint64_t words = hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_WORDS);
	if (!words || !(flags & HAS_LOCAL_VARIABLES))
		return 0;
	uint64_t end = constant_part + (words - __builtin_popcountll(flags & HAS_ANNOTATIONS)) * WORD;
	end -= flags & HAS_GENERIC_SIGNATURE ? sizeof(uint16_t) : 0;
	end = flags & HAS_PARAMETERS ? table_before(vm, end, PARAMETER_SIZE) : end;
	end = flags & HAS_CHECKED_EXCEPTIONS ? table_before(vm, end, CHECKED_EXCEPTION_SIZE) : end;
	return flags & HAS_EXCEPTION_TABLE ? table_before(vm, end, HANDLER_SIZE) : end;
}

/* Kotlin marks each copy of an inline function with a local variable, "$i$f$NAME". Kotlin 2 may add a
 * backslash and the numbers of scopes. */
static void read_inline_ranges(const struct hotspot *vm, uint64_t method, const struct hotspot_method *read,
                               struct buffer *ranges, struct buffer *names)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	uint64_t pool = hotspot_pool_of(vm, method);
	uint64_t end =
		pool ? local_variables_end(vm, hotspot_get(vm, method, HOTSPOT_METHOD_CONST_METHOD)) : 0;
	struct local_variable variable;
	/* On a JVM with another layout, the table is most unlikely to lie between the bytecode and the end.
	 */
	for (uint64_t at = end ? table_before(vm, end, sizeof(variable)) : 0;
	     at >= read->bytecode.start + read->bytecode.size && at + sizeof(variable) < end &&
	     BUFFER_COUNT(*ranges, struct java_inline_range) < MOST_INLINE_RANGES &&
	     memory_read(vm->memory, at, &variable, sizeof(variable));
	     at += sizeof(variable)) {
		const char *name = text_after(constant_text(vm, pool, variable.name, &text), "$i$f$");
		if (!name)
			continue;
		buffer_put(ranges, &(struct java_inline_range){variable.start, variable.size, names->size},
		           sizeof(struct java_inline_range));
		buffer_put(names, name, strcspn(name, "\\"));
		buffer_put_u8(names, 0);
	}
}

void hotspot_apply_smap(const struct hotspot *vm, uint64_t method, const struct java_smap *smap,
                        struct hotspot_method *read)
{
	CLEANUP(buffer_free) struct buffer ranges = {0}, names = {0};
	if (!smap->lines.size)
		return;
	read_inline_ranges(vm, method, read, &ranges, &names);
	java_smap_apply(smap, &ranges, &names, &read->rows, &read->texts);
}
