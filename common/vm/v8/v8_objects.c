#include "common/vm/v8/v8_objects.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/vm/v8/v8_bytecodes.h"
#include "common/vm/v8/v8_strings.h"

enum { WORD = 8, WEAK_TAG = 2, CLEARED_WEAK_REFERENCE = 3, SMALL_INTEGER_SHIFT = 32 };
enum { MAP_INSTANCE_TYPE = 12, ARRAY_LENGTH = 8, ARRAY_ITEMS = 16, WRAPPED_FUNCTION = 8 };

static const struct v8_version versions[] = {
	{10, 2, .microtask_root = 64, .reaction_start = 8, .regular_expression_kind = 3, .code_flags = 48,
         .code_size = 40, .function_script = 32, .function_literal_id = 52, .script_source_url = 104,
         .code_deoptimization_data = 16, .code_positions = 24, .literals_index = 2,
         .inlining_positions_index = 7, .bytecode_data = 56, .bytecode_positions = 32,
         .position_flag_bits = 1},
	{11, 3, .microtask_root = 64, .reaction_start = 8, .regular_expression_kind = 3, .code_flags = 48,
         .code_size = 56, .function_script = 32, .function_literal_id = 52, .script_source_url = 112,
         .code_deoptimization_data = 16, .code_positions = 24, .literals_index = 2,
         .inlining_positions_index = 7, .bytecode_data = 54, .bytecode_positions = 32,
         .position_flag_bits = 1, .runs_both_copies_of_builtins = true},
	{12, 4, .microtask_root = 64, .reaction_start = 16, .regular_expression_kind = 3, .code_flags = 48,
         .code_size = 52, .function_script = 32, .function_literal_id = 52, .script_source_url = 112,
         .code_deoptimization_data = 8, .code_positions = 16, .literals_index = 2,
         .inlining_positions_index = 7, .bytecode_data = 64, .bytecode_positions = 24,
         .position_flag_bits = 1},
	{13,
         6,
         .microtask_root = 56,
         .reaction_start = 16,
         .regular_expression_kind = 3,
         .code_flags = 52,
         .code_size = 56,
         .scope_has_positions_first = true,
         .function_script = 40,
         .function_literal_id = 60,
         .script_source_url = 112,
         .code_deoptimization_data = 8,
         .code_positions = 16,
         .literals_index = 3,
         .inlining_positions_index = 8,
         .bytecode_data = 64,
         .bytecode_positions = 24,
         .position_flag_bits = 1,
         .safepoints_start_with_slot_count = true,
         .maglev_lacks_positions = true,
         .bytecode_set = &v8_13_6_bytecodes},
	{14,
         6,
         .microtask_root = 56,
         .reaction_start = 16,
         .regular_expression_kind = 4,
         .code_flags = 52,
         .code_size = 56,
         .scope_has_positions_first = true,
         .function_script = 40,
         .function_literal_id = 60,
         .script_source_url = 112,
         .code_deoptimization_data = 8,
         .code_positions = 16,
         .literals_index = 3,
         .inlining_positions_index = 8,
         .bytecode_data = 64,
         .bytecode_positions = 24,
         .position_flag_bits = 2,
         .safepoints_start_with_slot_count = true,
         .maglev_lacks_positions = true,
         .bytecode_set = &v8_14_6_bytecodes},
};

static const char *const type_constants[V8_TYPE_COUNT] = {
	[V8_BYTE_ARRAY] = "type_ByteArray__BYTE_ARRAY_TYPE",
	[V8_TRUSTED_BYTE_ARRAY] = "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE",
	[V8_FIXED_ARRAY] = "type_FixedArray__FIXED_ARRAY_TYPE",
	[V8_TRUSTED_FIXED_ARRAY] = "type_TrustedFixedArray__TRUSTED_FIXED_ARRAY_TYPE",
	[V8_PROTECTED_FIXED_ARRAY] = "type_ProtectedFixedArray__PROTECTED_FIXED_ARRAY_TYPE",
	[V8_WEAK_FIXED_ARRAY] = "type_WeakFixedArray__WEAK_FIXED_ARRAY_TYPE",
	[V8_TRUSTED_WEAK_FIXED_ARRAY] = "type_TrustedWeakFixedArray__TRUSTED_WEAK_FIXED_ARRAY_TYPE",
	[V8_BYTECODE_ARRAY] = "type_BytecodeArray__BYTECODE_ARRAY_TYPE",
	[V8_INTERPRETER_DATA] = "type_InterpreterData__INTERPRETER_DATA_TYPE",
	[V8_CODE] = "type_Code__CODE_TYPE",
	[V8_INSTRUCTION_STREAM] = "type_InstructionStream__INSTRUCTION_STREAM_TYPE",
	[V8_FUNCTION_INFO] = "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
	[V8_FUNCTION_INFO_WRAPPER] = "type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE",
	[V8_DEBUG_INFO] = "type_DebugInfo__DEBUG_INFO_TYPE",
	[V8_SCOPE_INFO] = "type_ScopeInfo__SCOPE_INFO_TYPE",
	[V8_SCRIPT] = "type_Script__SCRIPT_TYPE",
	[V8_WEAK_ARRAY_LIST] = "type_WeakArrayList__WEAK_ARRAY_LIST_TYPE",
	[V8_ASM_JS_DATA] = "type_AsmWasmData__ASM_WASM_DATA_TYPE",
	[V8_MAP] = "type_Map__MAP_TYPE",
	[V8_SYMBOL] = "type_Symbol__SYMBOL_TYPE",
	[V8_HEAP_NUMBER] = "type_HeapNumber__HEAP_NUMBER_TYPE",
	[V8_FIXED_DOUBLE_ARRAY] = "type_FixedDoubleArray__FIXED_DOUBLE_ARRAY_TYPE",
	[V8_PROPERTY_ARRAY] = "type_PropertyArray__PROPERTY_ARRAY_TYPE",
	[V8_ALLOCATION_MEMENTO] = "type_AllocationMemento__ALLOCATION_MEMENTO_TYPE",
	[V8_FIRST_CONTEXT] = "FirstContextType",
	[V8_LAST_CONTEXT] = "LastContextType",
	[V8_PROXY] = "type_JSProxy__JS_PROXY_TYPE",
	[V8_CLOSURE] = "type_JSFunction__JS_FUNCTION_TYPE",
	[V8_PROMISE] = "type_JSPromise__JS_PROMISE_TYPE",
	[V8_PROMISE_REACTION] = "type_PromiseReaction__PROMISE_REACTION_TYPE",
	[V8_PROMISE_CAPABILITY] = "type_PromiseCapability__PROMISE_CAPABILITY_TYPE",
	[V8_FULFILLED_TASK] = "type_PromiseFulfillReactionJobTask__PROMISE_FULFILL_REACTION_JOB_TASK_TYPE",
	[V8_REJECTED_TASK] = "type_PromiseRejectReactionJobTask__PROMISE_REJECT_REACTION_JOB_TASK_TYPE",
	[V8_ASYNC_FUNCTION] = "type_JSAsyncFunctionObject__JS_ASYNC_FUNCTION_OBJECT_TYPE",
	[V8_ASYNC_GENERATOR] = "type_JSAsyncGeneratorObject__JS_ASYNC_GENERATOR_OBJECT_TYPE",
	[V8_ASYNC_GENERATOR_REQUEST] = "type_AsyncGeneratorRequest__ASYNC_GENERATOR_REQUEST_TYPE",
};

/* A build with pointer compression or a sandbox has other offsets, and fails here. */
static bool constants_agree(const struct v8_version *version, v8_constant_finder *constant, void *context)
{
	return constant(context, "SmiShiftSize") == SMALL_INTEGER_SHIFT - 1 &&
	       constant(context, "class_Map__instance_type__uint16_t") == MAP_INSTANCE_TYPE &&
	       constant(context, "class_FixedArray__data__uintptr_t") == ARRAY_ITEMS &&
	       constant(context, "class_Script__line_ends__Object") == V8_SCRIPT_LINE_ENDS &&
	       constant(context, "class_BytecodeArray__data__uintptr_t") == version->bytecode_data &&
	       constant(context, "class_SharedFunctionInfo__flags__int") + (int64_t)sizeof(uint32_t) ==
	               version->function_literal_id;
}

bool v8_identify(struct v8 *vm, const char *version, v8_constant_finder *constant, void *context)
{
	char *rest;
	long major = strtol(version, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : -1;
	vm->version = NULL;
	vm->instructions = constant(context, "class_InstructionStream__instruction_start__uintptr_t");
	if (vm->instructions < 0)
		vm->instructions = constant(context, "class_Code__instruction_start__uintptr_t");
	for (size_t i = 0; vm->instructions > 0 && i < ARRAY_SIZE(versions); i++)
		if (versions[i].major == major && versions[i].minor == minor &&
		    constants_agree(&versions[i], constant, context))
			vm->version = &versions[i];
	for (size_t type = 0; type < V8_TYPE_COUNT; type++)
		vm->types[type] = constant(context, type_constants[type]);
	vm->sparkplug_kind = constant(context, "CodeKindBaseline");
	vm->closure_function = constant(context, "class_JSFunction__shared__SharedFunctionInfo");
	if (vm->version && vm->version->bytecode_set)
		v8_use_bytecode_set(vm);
	return vm->version;
}

uint64_t v8_field(const struct v8 *vm, uint64_t object, unsigned offset)
{
	return memory_word(vm->memory, object - V8_POINTER_TAG + offset);
}

uint32_t v8_small_field(const struct v8 *vm, uint64_t object, unsigned offset, size_t size)
{
	uint32_t value = 0;
	return memory_read(vm->memory, object - V8_POINTER_TAG + offset, &value, size) ? value : 0;
}

int32_t v8_instance_type(const struct v8 *vm, uint64_t value)
{
	uint64_t map = value % WORD == V8_POINTER_TAG ? v8_field(vm, value, 0) : 0;
	return map % WORD == V8_POINTER_TAG
	               ? (int32_t)v8_small_field(vm, map, MAP_INSTANCE_TYPE, sizeof(uint16_t))
	               : -2;
}

bool v8_is(const struct v8 *vm, uint64_t value, enum v8_type type)
{
	return v8_instance_type(vm, value) == vm->types[type];
}

int32_t v8_small_integer(uint64_t value)
{
	return (uint32_t)value ? -1 : (int32_t)(value >> SMALL_INTEGER_SHIFT);
}

static struct v8_array array_of_type(const struct v8 *vm, uint64_t value, enum v8_type first,
                                     enum v8_type last)
{
	int32_t found = v8_instance_type(vm, value);
	for (enum v8_type type = first; type <= last; type++) {
		int32_t length =
			found == vm->types[type] ? v8_small_integer(v8_field(vm, value, ARRAY_LENGTH)) : 0;
		if (length > 0)
			return (struct v8_array){value - V8_POINTER_TAG + ARRAY_ITEMS, length};
	}
	return (struct v8_array){0};
}

struct v8_array v8_bytes(const struct v8 *vm, uint64_t value)
{
	return array_of_type(vm, value, V8_BYTE_ARRAY, V8_TRUSTED_BYTE_ARRAY);
}

struct v8_array v8_elements(const struct v8 *vm, uint64_t value)
{
	return array_of_type(vm, value, V8_FIXED_ARRAY, V8_TRUSTED_WEAK_FIXED_ARRAY);
}

uint64_t v8_element(const struct v8 *vm, struct v8_array array, uint64_t index)
{
	uint64_t value = index < array.count ? memory_word(vm->memory, array.start + index * WORD) : 0;
	if ((uint32_t)value == CLEARED_WEAK_REFERENCE)
		return 0;
	return value & V8_POINTER_TAG ? value & ~(uint64_t)WEAK_TAG : value;
}

/* It points at a ManagedPtrDestructor, which has a std::shared_ptr, and proves itself by a handle that leads
 * back. Some versions have a flag before that handle. */
uint64_t v8_managed_pointer(const struct memory *memory, uint64_t managed)
{
	enum { MANAGED_DESTRUCTOR = 8, SHARED_POINTER = 24, FIRST_HANDLE = 40, LAST_HANDLE = 48 };
	if (managed % WORD != V8_POINTER_TAG)
		return 0;
	uint64_t destructor = memory_word(memory, managed - V8_POINTER_TAG + MANAGED_DESTRUCTOR);
	for (unsigned handle = FIRST_HANDLE; handle <= LAST_HANDLE; handle += WORD)
		if (memory_word(memory, memory_word(memory, destructor + handle)) == managed)
			return memory_word(memory, memory_word(memory, destructor + SHARED_POINTER));
	return 0;
}

uint64_t v8_function(const struct v8 *vm, uint64_t value)
{
	if (v8_is(vm, value, V8_FUNCTION_INFO_WRAPPER))
		value = v8_field(vm, value, WRAPPED_FUNCTION);
	return v8_is(vm, value, V8_FUNCTION_INFO) ? value : 0;
}

/* There are many types of closure, and its field shows well enough that an object is one. In the midst of a
 * collection, an object that has moved has its new address, with no tag, in place of its map. */
uint64_t v8_closure_function(const struct v8 *vm, uint64_t closure)
{
	uint64_t map = closure % WORD == V8_POINTER_TAG ? v8_field(vm, closure, 0) : 0;
	if (map && map % WORD == 0)
		closure = map + V8_POINTER_TAG;
	return map && v8_instance_type(vm, closure) > 0
	               ? v8_function(vm, v8_field(vm, closure, vm->closure_function))
	               : 0;
}

/* Where a function's ScopeInfo has these fields; 0 for one that it lacks. */
struct scope_fields {
	unsigned name, inferred_name, start;
};

/* After its local variables, it has the fields that its flags announce. */
static struct scope_fields find_scope_fields(const struct v8 *vm, uint64_t scope)
{
	enum { FLAGS = 8, LOCAL_COUNT = 24, EARLY_START = 32, MOST_INLINED_NAMES = 74 };
	enum { HAS_CLASS_VARIABLE = 1 << 10, HAS_NAME = 3 << 12, HAS_INFERRED_NAME = 1 << 14 };
	bool starts_early = vm->version->scope_has_positions_first;
	uint32_t flags = v8_field(vm, scope, FLAGS) >> (starts_early ? 0 : SMALL_INTEGER_SHIFT);
	uint32_t locals = v8_small_integer(v8_field(vm, scope, LOCAL_COUNT));
	unsigned words = (starts_early ? 2 : 0) + (locals > MOST_INLINED_NAMES ? 1 : locals) + locals +
	                 !!(flags & HAS_CLASS_VARIABLE);
	unsigned name = EARLY_START + words * WORD, inferred_name = name + (flags & HAS_NAME ? 2 * WORD : 0);
	return (struct scope_fields){
		flags & HAS_NAME ? name : 0, flags & HAS_INFERRED_NAME ? inferred_name : 0,
		starts_early ? EARLY_START : inferred_name + (flags & HAS_INFERRED_NAME ? WORD : 0)};
}

static uint64_t name_or_scope(const struct v8 *vm, uint64_t function)
{
	return v8_field(vm, function, vm->version->function_script - 2 * WORD);
}

void v8_put_function_name(const struct v8 *vm, uint64_t function, struct buffer *out)
{
	uint64_t scope = name_or_scope(vm, function);
	if (!v8_is(vm, scope, V8_SCOPE_INFO)) {
		v8_put_string(vm, scope, out);
		return;
	}
	struct scope_fields fields = find_scope_fields(vm, scope);
	if (!(fields.name && v8_put_string(vm, v8_field(vm, scope, fields.name), out)) &&
	    fields.inferred_name)
		v8_put_string(vm, v8_field(vm, scope, fields.inferred_name), out);
}

int32_t v8_function_start(const struct v8 *vm, uint64_t function)
{
	uint64_t scope = name_or_scope(vm, function);
	return v8_is(vm, scope, V8_SCOPE_INFO)
	               ? v8_small_integer(v8_field(vm, scope, find_scope_fields(vm, scope).start))
	               : -1;
}

uint32_t v8_function_number(const struct v8 *vm, uint64_t function)
{
	return v8_small_field(vm, function, vm->version->function_literal_id, sizeof(uint32_t));
}
