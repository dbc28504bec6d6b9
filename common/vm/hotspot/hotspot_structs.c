#include "common/vm/hotspot/hotspot_structs.h"

#include "common/base/text.h"

enum { NAME_SIZE = 64, MOST_ENTRIES = 1 << 16 };

static const struct wanted_field {
	const char *owner, *name; /* no name: the type itself */
	const char *older_owner;
	bool optional;
	const char *newer_name;
} wanted[HOTSPOT_FIELD_COUNT] = {
	[HOTSPOT_CODE_HEAP] = {"CodeCache", "_heap", .optional = true},
	[HOTSPOT_CODE_HEAPS] = {"CodeCache", "_heaps", .optional = true},
	[HOTSPOT_ARRAY_LENGTH] = {"GrowableArrayBase", "_len", "GenericGrowableArray"},
	[HOTSPOT_ARRAY_DATA] = {"GrowableArray<int>", "_data"},
	[HOTSPOT_HEAP_MEMORY] = {"CodeHeap", "_memory"},
	[HOTSPOT_HEAP_SEGMENT_MAP] = {"CodeHeap", "_segmap"},
	[HOTSPOT_HEAP_SEGMENT_SHIFT] = {"CodeHeap", "_log2_segment_size"},
	[HOTSPOT_SPACE_LOW] = {"VirtualSpace", "_low"},
	[HOTSPOT_SPACE_HIGH] = {"VirtualSpace", "_high"},
	[HOTSPOT_BLOB_SIZE] = {"CodeBlob", "_size"},
	[HOTSPOT_BLOB_CODE_BEGIN] = {"CodeBlob", "_code_begin", .optional = true},
	[HOTSPOT_BLOB_CODE_OFFSET] = {"CodeBlob", "_code_offset", .optional = true},
	[HOTSPOT_BLOB_FRAME_SIZE] = {"CodeBlob", "_frame_size"},
	[HOTSPOT_BLOB_FRAME_COMPLETE] = {"CodeBlob", "_frame_complete_offset"},
	[HOTSPOT_NMETHOD_ORIGINAL_PC] = {"nmethod", "_orig_pc_offset"},
	[HOTSPOT_NMETHOD_STUB_OFFSET] = {"nmethod", "_stub_offset"},
	[HOTSPOT_NMETHOD_COMPILE_ID] = {"nmethod", "_compile_id"},
	[HOTSPOT_NMETHOD_LEVEL] = {"nmethod", "_comp_level"},
	[HOTSPOT_METHOD_CONST_METHOD] = {"Method", "_constMethod"},
	[HOTSPOT_CONST_METHOD_CODE_SIZE] = {"ConstMethod", "_code_size"},
	[HOTSPOT_INTERPRETER_CODE] = {"AbstractInterpreter", "_code"},
	[HOTSPOT_QUEUE_BUFFER] = {"StubQueue", "_stub_buffer"},
	[HOTSPOT_QUEUE_BEGIN] = {"StubQueue", "_queue_begin"},
	[HOTSPOT_QUEUE_END] = {"StubQueue", "_queue_end"},
	[HOTSPOT_CODELET_SIZE] = {"InterpreterCodelet", "_size"},
	[HOTSPOT_CODELET_DESCRIPTION] = {"InterpreterCodelet", "_description"},
	[HOTSPOT_CALL_STUB_RETURN] = {"StubRoutines", "_call_stub_return_address"},
	[HOTSPOT_FLAGS] = {"JVMFlag", "flags", "Flag", .optional = true},
	[HOTSPOT_FLAG_COUNT] = {"JVMFlag", "numFlags", "Flag", .optional = true},
	[HOTSPOT_FLAG_NAME] = {"JVMFlag", "_name", "Flag", .optional = true},
	[HOTSPOT_FLAG_ADDRESS] = {"JVMFlag", "_addr", "Flag", .optional = true},
	[HOTSPOT_FLAG_ORIGIN] = {"JVMFlag", "_flags", "Flag", .optional = true},
	[HOTSPOT_MIRROR_CLASS_OFFSET] = {"java_lang_Class", "_klass_offset", .optional = true},
	[HOTSPOT_CLASS_METHODS] = {"InstanceKlass", "_methods", .optional = true},
	[HOTSPOT_CLASS_BREAKPOINTS] = {"InstanceKlass", "_breakpoints", .optional = true},
	[HOTSPOT_METHODS_LENGTH] = {"Array<int>", "_length", .optional = true},
	[HOTSPOT_METHODS_DATA] = {"Array<Method*>", "_data", .optional = true},
	[HOTSPOT_BLOB_OOP_MAPS] = {"CodeBlob", "_oop_maps", .optional = true},
	[HOTSPOT_OOP_MAP_COUNT] = {"ImmutableOopMapSet", "_count", .optional = true},
	[HOTSPOT_MUTABLE_OOP_MAP_COUNT] = {"OopMapSet", "_om_count", .optional = true},
	[HOTSPOT_BLOB_NAME] = {"CodeBlob", "_name", .optional = true},
	[HOTSPOT_BLOB_DATA_OFFSET] = {"CodeBlob", "_data_offset", .optional = true},
	[HOTSPOT_BLOB_MUTABLE_DATA] = {"CodeBlob", "_mutable_data", .optional = true},
	[HOTSPOT_BLOB_RELOCATION_SIZE] = {"CodeBlob", "_relocation_size", .optional = true},
	[HOTSPOT_BLOCK_LENGTH] = {"HeapBlock::Header", "_length", .optional = true},
	[HOTSPOT_BLOCK_IS_USED] = {"HeapBlock::Header", "_used", .optional = true},
	[HOTSPOT_NMETHOD_METHOD] = {"nmethod", "_method", "CompiledMethod", .optional = true},
	[HOTSPOT_NMETHOD_ENTRY] = {"nmethod", "_verified_entry_point", .optional = true},
	[HOTSPOT_NMETHOD_ENTRY_OFFSET] = {"nmethod", "_verified_entry_offset", .optional = true},
	[HOTSPOT_NMETHOD_POSITIONS] = {"nmethod", "_scopes_pcs_offset", .optional = true},
	[HOTSPOT_NMETHOD_SCOPES_OFFSET] = {"nmethod", "_scopes_data_offset", .optional = true},
	[HOTSPOT_NMETHOD_SCOPES_BEGIN] = {"CompiledMethod", "_scopes_data_begin", .optional = true},
	[HOTSPOT_NMETHOD_DEPENDENCIES] = {"nmethod", "_dependencies_offset", .optional = true},
	[HOTSPOT_NMETHOD_METHODS] = {"nmethod", "_metadata_offset", .optional = true},
	[HOTSPOT_NMETHOD_IMMUTABLE_DATA] = {"nmethod", "_immutable_data", .optional = true},
	[HOTSPOT_POSITION_PC] = {"PcDesc", "_pc_offset", .optional = true},
	[HOTSPOT_POSITION_SCOPE] = {"PcDesc", "_scope_decode_offset", .optional = true},
	[HOTSPOT_CONST_METHOD_POOL] = {"ConstMethod", "_constants", .optional = true},
	[HOTSPOT_CONST_METHOD_NAME] = {"ConstMethod", "_name_index", .optional = true},
	[HOTSPOT_CONST_METHOD_SIGNATURE] = {"ConstMethod", "_signature_index", .optional = true},
	[HOTSPOT_CONST_METHOD_FLAGS] = {"ConstMethod", "_flags", .optional = true},
	[HOTSPOT_CONST_METHOD_FLAG_SET] = {"ConstMethod", "_flags._flags", .optional = true},
	[HOTSPOT_CONST_METHOD_WORDS] = {"ConstMethod", "_constMethod_size", .optional = true},
	[HOTSPOT_BYTES_DATA] = {"Array<u1>", "_data", .optional = true},
	[HOTSPOT_POOL_TAGS] = {"ConstantPool", "_tags", .optional = true},
	[HOTSPOT_POOL_CLASS] = {"ConstantPool", "_pool_holder", .optional = true},
	[HOTSPOT_POOL_LENGTH] = {"ConstantPool", "_length", .optional = true},
	[HOTSPOT_POOL_SOURCE_FILE] = {"ConstantPool", "_source_file_name_index", .optional = true},
	[HOTSPOT_CLASS_SOURCE_FILE] = {"InstanceKlass", "_source_file_name_index", .optional = true},
	[HOTSPOT_CLASS_SMAP] = {"InstanceKlass", "_source_debug_extension", .optional = true},
	[HOTSPOT_CLASS_NAME] = {"Klass", "_name", .optional = true},
	[HOTSPOT_SYMBOL_LENGTH] = {"Symbol", "_length", .optional = true},
	[HOTSPOT_SYMBOL_BODY] = {"Symbol", "_body", .optional = true},
	[HOTSPOT_METHOD_CODE] = {"Method", "_code", .optional = true},
	[HOTSPOT_CLASS_SUPER] = {"Klass", "_super", .optional = true},
	[HOTSPOT_CLASS_LAYOUT] = {"Klass", "_layout_helper", .optional = true},
	[HOTSPOT_CLASS_POOL] = {"InstanceKlass", "_constants", .optional = true},
	[HOTSPOT_CLASS_FIELDS] = {"InstanceKlass", "_fields", .optional = true},
	[HOTSPOT_CLASS_FIELD_COUNT] = {"InstanceKlass", "_java_fields_count", .optional = true},
	[HOTSPOT_CLASS_FIELD_STREAM] = {"InstanceKlass", "_fieldinfo_stream", .optional = true},
	[HOTSPOT_OBJECT_CLASS] = {"vmClasses", "_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
                                  .optional = true},
	[HOTSPOT_CLASS_LOADER] = {"Klass", "_class_loader_data", .optional = true},
	[HOTSPOT_CLASS_NEXT] = {"Klass", "_next_link", .optional = true},
	[HOTSPOT_CLASS_MIRROR] = {"Klass", "_java_mirror", .optional = true},
	[HOTSPOT_LOADER_CLASSES] = {"ClassLoaderData", "_klasses", .optional = true},
	[HOTSPOT_NARROW_OOP_BASE] = {"CompressedOops", "_narrow_oop._base", "Universe", .optional = true,
                                     .newer_name = "_base"},
	[HOTSPOT_NARROW_OOP_SHIFT] = {"CompressedOops", "_narrow_oop._shift", "Universe", .optional = true,
                                      .newer_name = "_shift"},
	[HOTSPOT_NARROW_CLASS_BASE] = {"CompressedKlassPointers", "_narrow_klass._base", "Universe",
                                       .optional = true, .newer_name = "_base"},
	[HOTSPOT_NARROW_CLASS_SHIFT] = {"CompressedKlassPointers", "_narrow_klass._shift", "Universe",
                                        .optional = true, .newer_name = "_shift"},
	[HOTSPOT_HANDLE_OBJECT] = {"OopHandle", "_obj", .optional = true},
	[HOTSPOT_FIRST_THREAD] = {"Threads", "_thread_list", .optional = true},
	[HOTSPOT_THREAD_NEXT] = {"JavaThread", "_next", .optional = true},
	[HOTSPOT_THREADS] = {"ThreadsSMRSupport", "_java_thread_list", .optional = true},
	[HOTSPOT_THREADS_LENGTH] = {"ThreadsList", "_length", .optional = true},
	[HOTSPOT_THREADS_DATA] = {"ThreadsList", "_threads", .optional = true},
	[HOTSPOT_THREAD_OBJECT] = {"JavaThread", "_threadObj", .optional = true},
	[HOTSPOT_THREAD_VIRTUAL] = {"JavaThread", "_vthread", .optional = true},
	[HOTSPOT_THREAD_STATE] = {"JavaThread", "_thread_state", .optional = true},
	[HOTSPOT_THREAD_OS_THREAD] = {"Thread", "_osthread", "JavaThread", .optional = true},
	[HOTSPOT_THREAD_STACK_BASE] = {"JavaThread", "_stack_base", "Thread", .optional = true},
	[HOTSPOT_THREAD_STACK_SIZE] = {"JavaThread", "_stack_size", "Thread", .optional = true},
	[HOTSPOT_THREAD_PENDING_MONITOR] = {"JavaThread", "_current_pending_monitor", "Thread",
                                            .optional = true},
	[HOTSPOT_THREAD_WAITING_MONITOR] = {"JavaThread", "_current_waiting_monitor", "Thread",
                                            .optional = true},
	[HOTSPOT_THREAD_OWNER_ID] = {"JavaThread", "_monitor_owner_id", .optional = true},
	[HOTSPOT_THREAD_LOCK_STACK] = {"JavaThread", "_lock_stack", .optional = true},
	[HOTSPOT_LOCK_STACK_TOP] = {"LockStack", "_top", .optional = true},
	[HOTSPOT_LOCK_STACK_BASE] = {"LockStack", "_base[0]", .optional = true},
	[HOTSPOT_OS_THREAD_ID] = {"OSThread", "_thread_id", .optional = true},
	[HOTSPOT_MONITOR_OBJECT] = {"ObjectMonitor", "_object", .optional = true},
	[HOTSPOT_MONITOR_OWNER] = {"ObjectMonitor", "_owner", .optional = true},
	[HOTSPOT_MONITOR_STACK_LOCKER] = {"ObjectMonitor", "_stack_locker", .optional = true},
	[HOTSPOT_THREAD_ALLOCATED_BYTES] = {"Thread", "_allocated_bytes", .optional = true},
	[HOTSPOT_THREAD_BUFFER] = {"Thread", "_tlab", .optional = true},
	[HOTSPOT_BUFFER_START] = {"ThreadLocalAllocBuffer", "_start", .optional = true},
	[HOTSPOT_BUFFER_TOP] = {"ThreadLocalAllocBuffer", "_top", .optional = true},
	[HOTSPOT_HEAP_COLLECTIONS] = {"CollectedHeap", "_total_collections", .optional = true},
	[HOTSPOT_COLLECTED_HEAP] = {"Universe", "_collectedHeap", .optional = true},
	[HOTSPOT_Z_GLOBALS] = {"ZGlobalsForVMStructs", "_instance_p", .optional = true},
	[HOTSPOT_Z_GOOD_MASK] = {"ZGlobalsForVMStructs", "_ZAddressGoodMask", .optional = true},
	[HOTSPOT_Z_LOAD_GOOD_MASK] = {"ZGlobalsForVMStructs", "_ZPointerLoadGoodMask", .optional = true},
	[HOTSPOT_Z_OFFSET_MASK] = {"ZGlobalsForVMStructs", "_ZAddressOffsetMask", .optional = true},
	[HOTSPOT_Z_HEAP] = {"ZCollectedHeap", "_heap", .optional = true},
	[HOTSPOT_Z_PAGE_TABLE] = {"ZHeap", "_page_table", .optional = true},
	[HOTSPOT_Z_FORWARDING_PAGE] = {"ZForwarding", "_virtual", .optional = true},
	[HOTSPOT_Z_FORWARDING_SHIFT] = {"ZForwarding", "_object_alignment_shift", .optional = true},
	[HOTSPOT_Z_FORWARDING_ENTRIES] = {"ZForwarding", "_entries", .optional = true},
	[HOTSPOT_X_GLOBALS] = {"XGlobalsForVMStructs", "_instance_p", .optional = true},
	[HOTSPOT_X_GOOD_MASK] = {"XGlobalsForVMStructs", "_XAddressGoodMask", .optional = true},
	[HOTSPOT_X_OFFSET_MASK] = {"XGlobalsForVMStructs", "_XAddressOffsetMask", .optional = true},
	[HOTSPOT_X_HEAP] = {"XCollectedHeap", "_heap", .optional = true},
	[HOTSPOT_X_PAGE_TABLE] = {"XHeap", "_page_table", .optional = true},
	[HOTSPOT_TYPE_FLAG] = {"JVMFlag", NULL, "Flag", .optional = true},
	[HOTSPOT_TYPE_POOL] = {"ConstantPool", .optional = true},
	[HOTSPOT_TYPE_POSITION] = {"PcDesc", .optional = true},
	[HOTSPOT_TYPE_METHOD] = {"Method", .optional = true},
	[HOTSPOT_TYPE_Z_FORWARDING] = {"ZForwarding", .optional = true},
	[HOTSPOT_TYPE_X_FORWARDING] = {"XForwarding", .optional = true},
	[HOTSPOT_TYPE_HEAP_BLOCK] = {"HeapBlock"},
	[HOTSPOT_TYPE_CONST_METHOD] = {"ConstMethod"},
};

struct table_reader {
	const struct memory *memory;
	uint64_t (*find_symbol)(void *context, const char *name);
	void *context;
	struct hotspot_layout *layout;
	char type_names[HOTSPOT_FIELD_COUNT][NAME_SIZE];
};

static uint64_t exported(const struct table_reader *reader, const char *name)
{
	uint64_t address = reader->find_symbol(reader->context, name);
	return address ? memory_word(reader->memory, address) : 0;
}

static bool read_name(const struct table_reader *reader, uint64_t slot, char name[NAME_SIZE])
{
	return memory_read_string(reader->memory, memory_word(reader->memory, slot), name, NAME_SIZE);
}

static bool is_owner(const struct wanted_field *row, const char *owner)
{
	return text_equal(row->owner, owner) || (row->older_owner && text_equal(row->older_owner, owner));
}

static int find_wanted(const char *owner, const char *name)
{
	for (int field = 0; field < HOTSPOT_FIELD_COUNT; field++) {
		const struct wanted_field *row = &wanted[field];
		if (row->name && is_owner(row, owner) &&
		    (text_equal(row->name, name) || (row->newer_name && text_equal(row->newer_name, name))))
			return field;
	}
	return -1;
}

static void read_fields(struct table_reader *reader)
{
	uint64_t entry = exported(reader, "gHotSpotVMStructs");
	uint64_t stride = exported(reader, "gHotSpotVMStructEntryArrayStride");
	uint64_t owner_at = exported(reader, "gHotSpotVMStructEntryTypeNameOffset");
	uint64_t name_at = exported(reader, "gHotSpotVMStructEntryFieldNameOffset");
	uint64_t type_at = exported(reader, "gHotSpotVMStructEntryTypeStringOffset");
	uint64_t offset_at = exported(reader, "gHotSpotVMStructEntryOffsetOffset");
	uint64_t address_at = exported(reader, "gHotSpotVMStructEntryAddressOffset");
	char owner[NAME_SIZE], name[NAME_SIZE];
	for (int i = 0; entry && i < MOST_ENTRIES && read_name(reader, entry + owner_at, owner);
	     i++, entry += stride) {
		int field = read_name(reader, entry + name_at, name) ? find_wanted(owner, name) : -1;
		if (field < 0)
			continue;
		/* A static field has an address, any other an offset. A type that the type table lacks is a
		 * pointer. */
		uint64_t offset = memory_word(reader->memory, entry + address_at)
		                          ?: memory_word(reader->memory, entry + offset_at);
		reader->layout->fields[field] = (struct hotspot_place){offset, sizeof(uint64_t), true};
		read_name(reader, entry + type_at, reader->type_names[field]);
	}
}

static void read_sizes(struct table_reader *reader)
{
	uint64_t entry = exported(reader, "gHotSpotVMTypes");
	uint64_t stride = exported(reader, "gHotSpotVMTypeEntryArrayStride");
	uint64_t name_at = exported(reader, "gHotSpotVMTypeEntryTypeNameOffset");
	uint64_t size_at = exported(reader, "gHotSpotVMTypeEntrySizeOffset");
	char name[NAME_SIZE];
	for (int i = 0; entry && i < MOST_ENTRIES && read_name(reader, entry + name_at, name);
	     i++, entry += stride) {
		for (int field = 0; field < HOTSPOT_FIELD_COUNT; field++) {
			if (wanted[field].name ? !text_equal(name, reader->type_names[field])
			                       : !is_owner(&wanted[field], name))
				continue;
			reader->layout->fields[field].size = memory_word(reader->memory, entry + size_at);
			reader->layout->fields[field].present = true;
		}
	}
}

bool hotspot_layout_read(struct hotspot_layout *layout, const struct memory *memory,
                         uint64_t (*find_symbol)(void *context, const char *name), void *context)
{
	struct table_reader reader = {
		.memory = memory, .find_symbol = find_symbol, .context = context, .layout = layout};
	*layout = (struct hotspot_layout){0};
	read_fields(&reader);
	read_sizes(&reader);
	for (int field = 0; field < HOTSPOT_FIELD_COUNT; field++)
		if (!layout->fields[field].present && !wanted[field].optional)
			return false;
	return true;
}

uint64_t hotspot_get(const struct hotspot *vm, uint64_t object, enum hotspot_field field)
{
	const struct hotspot_place *place = &vm->layout->fields[field];
	uint64_t value = 0; /* every supported target is little-endian */
	if (!place->present || place->size > sizeof(value))
		return 0;
	return memory_read(vm->memory, object + place->offset, &value, place->size) ? value : 0;
}

int64_t hotspot_get_signed(const struct hotspot *vm, uint64_t object, enum hotspot_field field)
{
	unsigned unused_bits = (64 - 8 * hotspot_size(vm, field)) % 64;
	return (int64_t)(hotspot_get(vm, object, field) << unused_bits) >> unused_bits;
}
