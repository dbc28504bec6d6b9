/* Where HotSpot keeps things, from the VMStructs tables that every build exports.
 *
 * Versions are told apart by the fields present, never by number: JDK 8 reports major version 25. */
#pragma once

#include "common/vm/memory.h"

enum hotspot_field {
	HOTSPOT_CODE_HEAP,  /* JDK 8 */
	HOTSPOT_CODE_HEAPS, /* JDK 9 and later */
	HOTSPOT_ARRAY_LENGTH,
	HOTSPOT_ARRAY_DATA,
	HOTSPOT_HEAP_MEMORY,
	HOTSPOT_HEAP_SEGMENT_MAP,
	HOTSPOT_HEAP_SEGMENT_SHIFT,
	HOTSPOT_SPACE_LOW,
	HOTSPOT_SPACE_HIGH,
	HOTSPOT_BLOB_SIZE,
	HOTSPOT_BLOB_CODE_BEGIN,  /* JDK 9 to 22 */
	HOTSPOT_BLOB_CODE_OFFSET, /* the others */
	HOTSPOT_BLOB_FRAME_SIZE,
	HOTSPOT_BLOB_FRAME_COMPLETE,
	HOTSPOT_NMETHOD_ORIGINAL_PC,
	HOTSPOT_NMETHOD_STUB_OFFSET,
	HOTSPOT_NMETHOD_COMPILE_ID,
	HOTSPOT_NMETHOD_LEVEL,
	HOTSPOT_METHOD_CONST_METHOD,
	HOTSPOT_CONST_METHOD_CODE_SIZE,
	HOTSPOT_INTERPRETER_CODE,
	HOTSPOT_QUEUE_BUFFER,
	HOTSPOT_QUEUE_BEGIN,
	HOTSPOT_QUEUE_END,
	HOTSPOT_CODELET_SIZE,
	HOTSPOT_CODELET_DESCRIPTION,
	HOTSPOT_CALL_STUB_RETURN,
	/* The rest are optional. */
	HOTSPOT_FLAGS,
	HOTSPOT_FLAG_COUNT,
	HOTSPOT_FLAG_NAME,
	HOTSPOT_FLAG_ADDRESS,
	HOTSPOT_FLAG_ORIGIN,
	HOTSPOT_MIRROR_CLASS_OFFSET,
	HOTSPOT_CLASS_METHODS,
	HOTSPOT_CLASS_BREAKPOINTS,
	HOTSPOT_METHODS_LENGTH,
	HOTSPOT_METHODS_DATA,
	HOTSPOT_BLOB_OOP_MAPS,
	HOTSPOT_OOP_MAP_COUNT,         /* JDK 9 and later */
	HOTSPOT_MUTABLE_OOP_MAP_COUNT, /* JDK 8 */
	HOTSPOT_BLOB_NAME,
	HOTSPOT_BLOB_DATA_OFFSET,
	HOTSPOT_BLOB_MUTABLE_DATA,    /* JDK 25 */
	HOTSPOT_BLOB_RELOCATION_SIZE, /* JDK 8 and 25 */
	HOTSPOT_BLOCK_LENGTH,
	HOTSPOT_BLOCK_IS_USED,
	HOTSPOT_NMETHOD_METHOD,
	HOTSPOT_NMETHOD_ENTRY,        /* up to JDK 21 */
	HOTSPOT_NMETHOD_ENTRY_OFFSET, /* JDK 25 */
	HOTSPOT_NMETHOD_POSITIONS,
	HOTSPOT_NMETHOD_SCOPES_OFFSET,  /* JDK 8 and 25 */
	HOTSPOT_NMETHOD_SCOPES_BEGIN,   /* the others */
	HOTSPOT_NMETHOD_DEPENDENCIES,   /* up to JDK 21 */
	HOTSPOT_NMETHOD_METHODS,        /* up to JDK 21 */
	HOTSPOT_NMETHOD_IMMUTABLE_DATA, /* JDK 25 */
	HOTSPOT_POSITION_PC,
	HOTSPOT_POSITION_SCOPE,
	HOTSPOT_CONST_METHOD_POOL,
	HOTSPOT_CONST_METHOD_NAME,
	HOTSPOT_CONST_METHOD_SIGNATURE,
	HOTSPOT_CONST_METHOD_FLAGS,    /* up to JDK 17 */
	HOTSPOT_CONST_METHOD_FLAG_SET, /* later */
	HOTSPOT_CONST_METHOD_WORDS,
	HOTSPOT_BYTES_DATA,
	HOTSPOT_POOL_TAGS,
	HOTSPOT_POOL_CLASS,
	HOTSPOT_POOL_LENGTH,
	HOTSPOT_POOL_SOURCE_FILE,  /* JDK 17 and later */
	HOTSPOT_CLASS_SOURCE_FILE, /* earlier */
	HOTSPOT_CLASS_SMAP,
	HOTSPOT_CLASS_NAME,
	HOTSPOT_SYMBOL_LENGTH,
	HOTSPOT_SYMBOL_BODY,
	HOTSPOT_METHOD_CODE,
	HOTSPOT_CLASS_SUPER,
	HOTSPOT_CLASS_LAYOUT,
	HOTSPOT_CLASS_POOL,
	HOTSPOT_CLASS_FIELDS,       /* up to JDK 20 */
	HOTSPOT_CLASS_FIELD_COUNT,  /* up to JDK 20 */
	HOTSPOT_CLASS_FIELD_STREAM, /* later */
	HOTSPOT_NARROW_OOP_BASE,
	HOTSPOT_NARROW_OOP_SHIFT,
	HOTSPOT_NARROW_CLASS_BASE,
	HOTSPOT_NARROW_CLASS_SHIFT,
	HOTSPOT_HANDLE_OBJECT, /* JDK 16 and later */
	HOTSPOT_FIRST_THREAD,  /* up to JDK 12 */
	HOTSPOT_THREAD_NEXT,   /* up to JDK 12 */
	HOTSPOT_THREADS,       /* later */
	HOTSPOT_THREADS_LENGTH,
	HOTSPOT_THREADS_DATA,
	HOTSPOT_THREAD_OBJECT,
	HOTSPOT_THREAD_VIRTUAL, /* JDK 19 and later */
	HOTSPOT_THREAD_OS_THREAD,
	HOTSPOT_THREAD_STACK_BASE,
	HOTSPOT_THREAD_STACK_SIZE,
	HOTSPOT_THREAD_PENDING_MONITOR,
	HOTSPOT_THREAD_WAITING_MONITOR,
	HOTSPOT_THREAD_OWNER_ID,   /* JDK 24 and later */
	HOTSPOT_THREAD_LOCK_STACK, /* JDK 21 and later */
	HOTSPOT_LOCK_STACK_TOP,
	HOTSPOT_LOCK_STACK_BASE,
	HOTSPOT_OS_THREAD_ID,
	HOTSPOT_MONITOR_OBJECT,
	HOTSPOT_MONITOR_OWNER,
	HOTSPOT_MONITOR_STACK_LOCKER, /* JDK 24 and later */
	HOTSPOT_COLLECTED_HEAP,
	HOTSPOT_Z_GLOBALS,
	HOTSPOT_Z_GOOD_MASK,
	HOTSPOT_Z_LOAD_GOOD_MASK,
	HOTSPOT_Z_OFFSET_MASK,
	HOTSPOT_Z_HEAP,
	HOTSPOT_Z_PAGE_TABLE,
	HOTSPOT_Z_FORWARDING_PAGE,
	HOTSPOT_Z_FORWARDING_SHIFT,
	HOTSPOT_Z_FORWARDING_ENTRIES,
	HOTSPOT_X_GLOBALS,
	HOTSPOT_X_GOOD_MASK,
	HOTSPOT_X_OFFSET_MASK,
	HOTSPOT_X_HEAP,
	HOTSPOT_X_PAGE_TABLE,
	/* Types: only their size is of use. */
	HOTSPOT_TYPE_FLAG,
	HOTSPOT_TYPE_POOL,
	HOTSPOT_TYPE_POSITION,
	HOTSPOT_TYPE_METHOD,
	HOTSPOT_TYPE_Z_FORWARDING,
	HOTSPOT_TYPE_X_FORWARDING,
	HOTSPOT_TYPE_HEAP_BLOCK,
	HOTSPOT_TYPE_CONST_METHOD,
	HOTSPOT_FIELD_COUNT,
};

struct hotspot_layout {
	struct hotspot_place {
		uint64_t offset; /* the address, for a static field */
		uint32_t size;
		bool present;
	} fields[HOTSPOT_FIELD_COUNT];
};

/* A VM: its layout, and the memory to apply it to. */
struct hotspot {
	const struct hotspot_layout *layout;
	const struct memory *memory;
};

/* `find_symbol` gives the address of one of libjvm's exports, or 0. False if a needed field is missing. */
bool hotspot_layout_read(struct hotspot_layout *layout, const struct memory *memory,
                         uint64_t (*find_symbol)(void *context, const char *name), void *context);

static inline bool hotspot_has(const struct hotspot *vm, enum hotspot_field field)
{
	return vm->layout->fields[field].present;
}

static inline uint64_t hotspot_offset(const struct hotspot *vm, enum hotspot_field field)
{
	return vm->layout->fields[field].offset;
}

static inline uint32_t hotspot_size(const struct hotspot *vm, enum hotspot_field field)
{
	return vm->layout->fields[field].size;
}

/* A field of `object` (0 for a static field), at its own width. 0 if it is absent or unreadable. */
uint64_t hotspot_get(const struct hotspot *vm, uint64_t object, enum hotspot_field field);
int64_t hotspot_get_signed(const struct hotspot *vm, uint64_t object, enum hotspot_field field);
