#include "common/vm/hotspot/hotspot_methods.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/vm/hotspot/hotspot_stream.h"
#include "common/vm/hotspot/java_names.h"

enum { WORD = 8, HAS_LINE_TABLE = 1, LONG_ROW = 0xff, LINE_DELTA_BITS = 3, MOST_ROWS = 1 << 16 };
enum { DEEPEST_INLINING = 128, MOST_POSITIONS = 1 << 18, MOST_SCOPES = 1 << 20, MOST_METHODS = 1 << 17 };

static void read_rows(const struct hotspot *vm, uint64_t constant_part, struct hotspot_method *method)
{
	uint64_t flags = hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_FLAGS) |
	                 hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_FLAG_SET);
	struct hotspot_stream stream = {vm, method->bytecode.start + method->bytecode.size};
	struct line_row row = {0};
	for (int count = 0, byte;
	     (flags & HAS_LINE_TABLE) && count < MOST_ROWS && (byte = hotspot_take_byte(&stream)); count++) {
		row.offset +=
			byte == LONG_ROW ? hotspot_take_signed(&stream) : (uint32_t)byte >> LINE_DELTA_BITS;
		row.line += byte == LONG_ROW ? hotspot_take_signed(&stream)
		                             : byte & ((1U << LINE_DELTA_BITS) - 1);
		if (row.offset >= method->bytecode.size)
			break;
		buffer_put(&method->rows, &row, sizeof(row));
	}
	line_rows_sort(BUFFER_ITEMS(method->rows, struct line_row),
	               BUFFER_COUNT(method->rows, struct line_row));
}

/* Replaces the buffer's contents, and gives them as a string. */
static const char *symbol_text(const struct hotspot *vm, uint64_t symbol, struct buffer *text)
{
	uint16_t length = symbol ? hotspot_get(vm, symbol, HOTSPOT_SYMBOL_LENGTH) : 0;
	text->size = 0;
	uint8_t *bytes = length ? buffer_extend(text, length) : NULL;
	if (!bytes ||
	    !memory_read(vm->memory, symbol + hotspot_offset(vm, HOTSPOT_SYMBOL_BODY), bytes, length) ||
	    memchr(bytes, 0, length))
		text->size = 0;
	return buffer_string(text);
}

const char *hotspot_pool_text(const struct hotspot *vm, uint64_t pool, uint64_t index, struct buffer *text)
{
	bool is_there = index && index < hotspot_get(vm, pool, HOTSPOT_POOL_LENGTH);
	return symbol_text(
		vm,
		is_there ? memory_word(vm->memory, pool + hotspot_size(vm, HOTSPOT_TYPE_POOL) + index * WORD)
			 : 0,
		text);
}

/* JVMTI ends a hidden class's name with one more part. Here that follows a plus, or before JDK 15 is
 * absent. */
void hotspot_read_class_name(const struct hotspot *vm, uint64_t class, struct buffer *name)
{
	char *suffix = strstr(symbol_text(vm, hotspot_get(vm, class, HOTSPOT_CLASS_NAME), name), "+0x");
	if (suffix)
		*suffix = '/';
	else if (strstr(buffer_string(name), "$$Lambda$"))
		buffer_put_text(name, "/0");
}

uint64_t hotspot_pool_of(const struct hotspot *vm, uint64_t method)
{
	uint64_t constant_part =
		method && method % WORD == 0 ? hotspot_get(vm, method, HOTSPOT_METHOD_CONST_METHOD) : 0;
	return constant_part ? hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_POOL) : 0;
}

uint64_t hotspot_class_of(const struct hotspot *vm, uint64_t method)
{
	uint64_t pool = hotspot_pool_of(vm, method);
	return pool ? hotspot_get(vm, pool, HOTSPOT_POOL_CLASS) : 0;
}

uint64_t hotspot_method_at(const struct hotspot *vm, uint64_t class, uint32_t index)
{
	uint64_t methods = class ? hotspot_get(vm, class, HOTSPOT_CLASS_METHODS) : 0;
	if (!methods || index >= MOST_METHODS || index >= hotspot_get(vm, methods, HOTSPOT_METHODS_LENGTH))
		return 0;
	return memory_word(vm->memory,
	                   methods + hotspot_offset(vm, HOTSPOT_METHODS_DATA) + (uint64_t)index * WORD);
}

/* VMStructs omits the field. It follows the breakpoints from JDK 8 to 25, and the name confirms it. */
uint64_t hotspot_previous_version(const struct hotspot *vm, uint64_t class, const struct memory *guarded)
{
	if (!hotspot_has(vm, HOTSPOT_CLASS_BREAKPOINTS))
		return 0;
	uint64_t previous =
		memory_word(vm->memory, class + hotspot_offset(vm, HOTSPOT_CLASS_BREAKPOINTS) + WORD);
	return previous && hotspot_get(&(struct hotspot){vm->layout, guarded}, previous,
	                               HOTSPOT_CLASS_NAME) == hotspot_get(vm, class, HOTSPOT_CLASS_NAME)
	               ? previous
	               : 0;
}

bool hotspot_read_member(const struct hotspot *vm, uint64_t method, struct hotspot_method *read)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	uint64_t pool = hotspot_pool_of(vm, method),
		 constant_part = hotspot_get(vm, method, HOTSPOT_METHOD_CONST_METHOD);
	if (!pool ||
	    *hotspot_pool_text(vm, pool, hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_SIGNATURE),
	                       &text) != '(')
		return false;
	java_put_parameters(&read->signature, buffer_string(&text));
	if (!*hotspot_pool_text(vm, pool, hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_NAME), &text))
		return false;
	java_put_text(&read->name, buffer_string(&text), text.size);
	read->bytecode = hotspot_read_bytecode(vm, method);
	read_rows(vm, constant_part, read);
	return true;
}

bool hotspot_read_method(const struct hotspot *vm, uint64_t method, struct hotspot_method *read)
{
	CLEANUP(buffer_free) struct buffer class_name = {0}, text = {0};
	*read = (struct hotspot_method){0};
	uint64_t pool = hotspot_pool_of(vm, method), class = hotspot_class_of(vm, method);
	if (class)
		hotspot_read_class_name(vm, class, &class_name);
	if (!class_name.size)
		return false;
	java_put_class_name(&read->name, buffer_string(&class_name), class_name.size);
	buffer_put_u8(&read->name, '.');
	if (*hotspot_pool_text(vm, pool,
	                       hotspot_get(vm, pool, HOTSPOT_POOL_SOURCE_FILE) |
	                               hotspot_get(vm, class, HOTSPOT_CLASS_SOURCE_FILE),
	                       &text))
		java_put_source_path(&read->file, buffer_string(&class_name), class_name.size,
		                     buffer_string(&text));
	return hotspot_read_member(vm, method, read);
}

void hotspot_method_free(struct hotspot_method *method)
{
	BUFFERS_FREE(&method->name, &method->signature, &method->file, &method->rows, &method->texts);
}

/* Where an nmethod has its PcDescs, the scopes that they point at, and the methods that those name. */
struct debug_tables {
	uint64_t positions, positions_end, scopes, methods;
};

static struct debug_tables find_debug_tables(const struct hotspot *vm, uint64_t nmethod)
{
	uint64_t positions = hotspot_get(vm, nmethod, HOTSPOT_NMETHOD_POSITIONS),
		 scopes = hotspot_get(vm, nmethod, HOTSPOT_NMETHOD_SCOPES_OFFSET);
	uint64_t apart = hotspot_get(vm, nmethod, HOTSPOT_NMETHOD_IMMUTABLE_DATA);
	if (apart)
		return (struct debug_tables){apart + positions, apart + scopes, apart + scopes,
		                             hotspot_get(vm, nmethod, HOTSPOT_BLOB_MUTABLE_DATA) +
		                                     hotspot_get(vm, nmethod, HOTSPOT_BLOB_RELOCATION_SIZE)};
	return (struct debug_tables){
		nmethod + positions, nmethod + hotspot_get(vm, nmethod, HOTSPOT_NMETHOD_DEPENDENCIES),
		hotspot_get(vm, nmethod, HOTSPOT_NMETHOD_SCOPES_BEGIN) ?: nmethod + scopes,
		nmethod + hotspot_get(vm, nmethod, HOTSPOT_NMETHOD_METHODS)};
}

/* The number of the scope at an offset, after adding it and its callers; 0 if they do not lead to
 * `outermost`. */
static uint32_t add_scope(const struct hotspot *vm, const struct debug_tables *tables, uint32_t offset,
                          uint64_t outermost, struct buffer *scopes, int depth)
{
	struct hotspot_stream stream = {vm, tables->scopes + offset};
	uint32_t caller_offset = hotspot_take_number(&stream);
	struct inline_scope scope = {
		.method_id = memory_word(vm->memory,
	                                 tables->methods + (hotspot_take_number(&stream) - 1ULL) * WORD)};
	scope.position = (int32_t)(hotspot_take_number(&stream) - 1);
	if (caller_offset && depth < DEEPEST_INLINING)
		scope.caller = add_scope(vm, tables, caller_offset, outermost, scopes, depth + 1);
	if (caller_offset ? !scope.caller : scope.method_id != outermost)
		return 0;
	buffer_put(scopes, &scope, sizeof(scope));
	return BUFFER_COUNT(*scopes, struct inline_scope);
}

void hotspot_read_scopes(const struct hotspot *vm, const struct hotspot_blob *blob, struct buffer *scopes,
                         struct buffer *ranges)
{
	struct debug_tables tables = find_debug_tables(vm, blob->address);
	uint64_t method = hotspot_get(vm, blob->address, HOTSPOT_NMETHOD_METHOD),
		 stride = hotspot_size(vm, HOTSPOT_TYPE_POSITION);
	uint64_t count = stride && tables.positions_end > tables.positions
	                         ? (tables.positions_end - tables.positions) / stride
	                         : 0;
	for (uint64_t i = 0;
	     i < count && i < MOST_POSITIONS && BUFFER_COUNT(*scopes, struct inline_scope) < MOST_SCOPES;
	     i++) {
		uint64_t end = hotspot_get(vm, tables.positions + i * stride, HOTSPOT_POSITION_PC);
		uint32_t offset = hotspot_get(vm, tables.positions + i * stride, HOTSPOT_POSITION_SCOPE);
		bool is_sound =
			offset && end > scope_ranges_end(ranges) && end <= blob->code_end - blob->code_begin;
		uint32_t scope = is_sound ? add_scope(vm, &tables, offset, method, scopes, 0) : 0;
		if (scope)
			scope_ranges_add(ranges, end, scope, true);
	}
}
