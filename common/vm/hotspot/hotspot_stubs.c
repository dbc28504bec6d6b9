#include "common/vm/hotspot/hotspot_stubs.h"

#include "common/base/alloc.h"

enum { WORD = 8, MOST_STUBS = 4096, LARGEST_STUB = 1 << 20, LONGEST_NAME = 96 };

/* StubCodeDesc. JDK 8 has an index before the range. */
struct stub {
	uint64_t next, group, name, begin, end;
};

static bool read_stub(const struct hotspot *vm, uint64_t address, struct stub *stub)
{
	uint64_t range =
		address + offsetof(struct stub, begin) + (hotspot_has(vm, HOTSPOT_CODE_HEAPS) ? 0 : WORD);
	if (!address || address % WORD || !memory_read(vm->memory, address, stub, sizeof(*stub)))
		return false;
	stub->begin = memory_word(vm->memory, range);
	stub->end = memory_word(vm->memory, range + WORD);
	return stub->group && stub->name && stub->begin &&
	       (!stub->end || stub->end - stub->begin < LARGEST_STUB);
}

static bool leads_to_call_stub(const struct hotspot *vm, uint64_t address, uint64_t call_stub_return)
{
	struct stub stub;
	for (int i = 0; i < MOST_STUBS && read_stub(vm, address, &stub) && stub.next != address;
	     i++, address = stub.next)
		if (stub.begin < call_stub_return && call_stub_return < stub.end)
			return true;
	return false;
}

void hotspot_each_stub(const struct hotspot *vm, uint64_t data_start, uint64_t data_end,
                       hotspot_code_visitor *visit, void *context)
{
	uint64_t call_stub_return = hotspot_get(vm, 0, HOTSPOT_CALL_STUB_RETURN), first = 0;
	struct hotspot_blob blob;
	struct stub stub;
	for (uint64_t at = ALIGN_UP(data_start, WORD); at < data_end && !first; at += WORD) {
		uint64_t value = memory_word(vm->memory, at);
		if (read_stub(vm, value, &stub) && hotspot_find_blob(vm, stub.begin, &blob) &&
		    leads_to_call_stub(vm, value, call_stub_return))
			first = value;
	}
	char name[LONGEST_NAME];
	for (int i = 0; i < MOST_STUBS && read_stub(vm, first, &stub); i++, first = stub.next)
		if (stub.end && memory_read_string(vm->memory, stub.name, name, sizeof(name)))
			visit(context, stub.begin, stub.end - stub.begin, name);
}
