#include "common/vm/cpython/cpython_layout.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

/* From the headers in Include/internal. What a version publishes is left out of its row. */
static const struct cpython_layout layouts[] = {
	{10, false, CPYTHON_CFRAME_PER_FRAME, CPYTHON_IN_DICT, .runtime = {.interpreters = 32, .gil = 352},
         .interpreter = {.next = 0, .threads = 8, .collector = 616}, .collector.is_collecting = 200,
         .thread = {.frame = 24, .cframe = 48, .pthread = 176}, .cframe.previous = 8,
         .frame = {.code = 32, .previous = 24, .instruction = 96, .locals = 352},
         .code = {.first_line = 40, .file = 104, .name = 112, .lines = 120}, .string = {48, 72, 2}},
	{11, false, CPYTHON_CFRAME_PER_SEGMENT, CPYTHON_IN_DICT_OR_VALUES,
         .runtime = {.interpreters = 40, .gil = 360},
         .interpreter = {.next = 0, .threads = 16, .collector = 648}, .collector.is_collecting = 200,
         .thread = {.cframe = 56, .pthread = 152, .tid = 160}, .cframe = {.frame = 8, .previous = 16},
         .frame = {.code = 32, .previous = 48, .instruction = 56, .locals = 72},
         .code = {.first_line = 72, .file = 112, .name = 128, .lines = 136, .bytecode = 184},
         .string = {48, 72, 2}, .shared_keys = 872},
	{12, false, CPYTHON_ENTRY_FRAMES, CPYTHON_IN_TAGGED_WORD, .runtime.interpreters = 40,
         .interpreter = {.next = 0, .threads = 72, .collector = 112, .gil_pointer = 384},
         .collector.is_collecting = 200, .thread = {.cframe = 56, .pthread = 136, .tid = 144},
         .cframe = {.frame = 0, .previous = 8},
         .frame = {.code = 0, .previous = 8, .instruction = 56, .owner = 70, .locals = 72},
         .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .version = 92, .bytecode = 192},
         .string = {40, 56, 2}, .shared_keys = 880},
	{13, false, CPYTHON_ENTRY_FRAMES, CPYTHON_IN_DICT_OR_INLINE,
         .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .version = 92},
         .string = {40, 56, 2}, .shared_keys = 880},
	{13, true, CPYTHON_ENTRY_FRAMES, CPYTHON_IN_DICT_OR_INLINE,
         .code = {.first_line = 84, .file = 128, .name = 144, .lines = 152, .version = 108},
         .string = {56, 72, 2}, .shared_keys = 896},
	{14, false, CPYTHON_ENTRY_FRAMES, CPYTHON_IN_DICT_OR_INLINE,
         .code = {.first_line = 68, .file = 112, .name = 128, .lines = 136, .version = 92},
         .string = {40, 56, 2}, .shared_keys = 880},
	{14, true, CPYTHON_ENTRY_FRAMES, CPYTHON_IN_DICT_OR_INLINE,
         .code = {.first_line = 84, .file = 128, .name = 144, .lines = 152, .version = 108},
         .string = {56, 72, 8}, .shared_keys = 896},
};

/* _PyRuntime begins with _Py_DebugOffsets, whose own layout changes with each minor version. */
enum { FIRST_TO_PUBLISH = 13, PUBLISHED_FREE_THREADING = 16, LARGEST_STRUCTURE = 1 << 20 };
#define PUBLISHED_COOKIE "xdebugpy"
#define FIELD(name) offsetof(struct cpython_layout, name)

static const struct {
	uint16_t field;
	uint16_t places[2]; /* in 3.13 and 3.14 */
	uint32_t limit;
} published[] = {
	{FIELD(runtime.interpreters), {40, 40}, LARGEST_STRUCTURE},
	{FIELD(interpreter.next), {64, 64}, LARGEST_STRUCTURE},
	{FIELD(interpreter.threads), {72, 72}, LARGEST_STRUCTURE},
	{FIELD(interpreter.collector), {80, 88}, LARGEST_STRUCTURE},
	{FIELD(interpreter.gil_pointer), {112, 120}, LARGEST_STRUCTURE},
	{FIELD(collector.is_collecting), {576, 656}, LARGEST_STRUCTURE},
	{FIELD(thread.frame), {184, 208}, LARGEST_STRUCTURE},
	{FIELD(thread.pthread), {192, 216}, LARGEST_STRUCTURE},
	{FIELD(thread.tid), {200, 224}, LARGEST_STRUCTURE},
	{FIELD(frame.previous), {232, 256}, CPYTHON_LARGEST_HEAD},
	{FIELD(frame.code), {240, 264}, CPYTHON_LARGEST_HEAD},
	{FIELD(frame.instruction), {248, 272}, CPYTHON_LARGEST_HEAD},
	{FIELD(frame.locals), {256, 280}, CPYTHON_LARGEST_HEAD},
	{FIELD(frame.owner), {264, 288}, CPYTHON_LARGEST_HEAD},
	{FIELD(frame.bytecode_copy), {0, 304}, CPYTHON_LARGEST_HEAD},
	{FIELD(code.bytecode), {344, 384}, CPYTHON_LARGEST_HEAD},
	{FIELD(code.bytecode_copies), {0, 392}, CPYTHON_LARGEST_HEAD},
};

static bool take_published_offsets(struct cpython *vm)
{
	char cookie[sizeof(PUBLISHED_COOKIE)] = "";
	if (!memory_read(vm->memory, vm->runtime, cookie, sizeof(cookie) - 1) ||
	    !text_equal(cookie, PUBLISHED_COOKIE))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(published); i++) {
		uint16_t place = published[i].places[vm->layout.minor - FIRST_TO_PUBLISH];
		uint64_t offset = place ? cpython_field(vm, vm->runtime, place) : 0;
		if (offset > published[i].limit - sizeof(uint64_t))
			return false;
		memcpy((char *)&vm->layout + published[i].field, &(uint32_t){offset}, sizeof(uint32_t));
	}
	return true;
}

enum { TYPE_BASIC_SIZE = 32, TYPE_MEMBERS = 240, MEMBER_SIZE = 40, MEMBER_OFFSET = 16, MOST_MEMBERS = 64 };

/* The offset of an attribute of code objects, as their type tells it to Python; or 0. */
static uint64_t code_member(const struct cpython *vm, const char *wanted)
{
	char name[32];
	uint64_t member = cpython_field(vm, vm->code_type, cpython_object_offset(vm, TYPE_MEMBERS));
	for (int i = 0; i < MOST_MEMBERS &&
	                memory_read_string(vm->memory, cpython_field(vm, member, 0), name, sizeof(name));
	     i++, member += MEMBER_SIZE)
		if (text_equal(name, wanted))
			return cpython_field(vm, member, MEMBER_OFFSET);
	return 0;
}

/* Threads and frames do not exist yet, and are checked as they are read. */
static bool confirm_code_objects(const struct cpython *vm)
{
	const typeof(vm->layout.code) *code = &vm->layout.code;
	uint64_t size = cpython_field(vm, vm->code_type, cpython_object_offset(vm, TYPE_BASIC_SIZE));
	return vm->string_type && vm->bytes_type && code_member(vm, "co_filename") == code->file &&
	       code_member(vm, "co_firstlineno") == code->first_line &&
	       code_member(vm, "co_linetable") == code->lines &&
	       (code_member(vm, "co_qualname") ?: code_member(vm, "co_name")) == code->name &&
	       (!code->bytecode || size == code->bytecode);
}

/* Py_Version is exported from 3.11 on, and Py_NewRef from 3.10 on. Returns 0 for what is older. */
static uint32_t find_minor_version(const struct cpython *vm, cpython_lookup *lookup, void *context)
{
	uint64_t version = lookup(context, "Py_Version");
	if (version)
		return (uint8_t)(cpython_field(vm, version, 0) >> 16);
	return lookup(context, "Py_NewRef") ? 10 : 0;
}

bool cpython_identify(struct cpython *vm, const struct memory *memory, cpython_lookup *lookup, void *context,
                      struct buffer *why_not)
{
	*vm = (struct cpython){memory, .runtime = lookup(context, "_PyRuntime"),
	                       .code_type = lookup(context, "PyCode_Type"),
	                       .string_type = lookup(context, "PyUnicode_Type"),
	                       .bytes_type = lookup(context, "PyBytes_Type")};
	uint32_t minor = find_minor_version(vm, lookup, context);
	bool publishes = minor >= FIRST_TO_PUBLISH;
	bool is_free_threaded = publishes && cpython_field(vm, vm->runtime, PUBLISHED_FREE_THREADING);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
			vm->layout = layouts[i];
	if (vm->layout.minor && (!publishes || take_published_offsets(vm)) && confirm_code_objects(vm))
		return true;
	char text[128];
	if (vm->layout.minor)
		snprintf(text, sizeof(text), "cannot confirm the layout of this Python 3.%u", minor);
	else
		snprintf(text, sizeof(text), "Python 3.%u%s is not among the known versions, 3.%u to 3.%u",
		         minor ?: layouts->minor - 1, minor ? "" : " or older", layouts->minor,
		         layouts[ARRAY_SIZE(layouts) - 1].minor);
	buffer_put_text(why_not, text);
	buffer_put_text(why_not, ", so its stacks have native frames alone");
	return false;
}
