#include "convert/unwind/cfi.h"

#include <dwarf.h>

#include "common/base/elf_image.h"
#include "convert/unwind/thread_start.h"

/* Where a JIT's code is put in the image that we make around its unwinding record. */
enum { JIT_CODE_ADDRESS = 1 << 20 };

/* One file's, or one piece of JIT code's. */
struct cfi_table {
	const struct architecture *architecture;
	Dwarf_CFI *eh_frame;
	bool has_debug_frame; /* and it is yet to be opened, which unpacks all of the debug information */
	Dwarf *dwarf;
	Elf *jit_elf;
	struct buffer jit_image;
	struct int_map rules; /* by the place's offset */
};

static struct cfi_rules no_rules, root_rules = {.is_root = true};

static struct dwarf_expression keep(const Dwarf_Op *operations, size_t count)
{
	return (struct dwarf_expression){xmemdup(operations, count * sizeof(*operations)), count};
}

static struct cfi_rule make_rule(unsigned number, const Dwarf_Op *operations, size_t count)
{
	uint8_t last = operations[count - 1].atom;
	if (operations[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && last == DW_OP_plus_uconst)))
		return (struct cfi_rule){number, CFI_SAVED_IN_FRAME,
		                         count == 2 ? (int64_t)operations[1].number : 0};
	bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;
	return (struct cfi_rule){number, is_value ? CFI_VALUE : CFI_SAVED_AT, 0, keep(operations, count)};
}

static struct cfi_rules *decode_rules(const struct architecture *architecture, Dwarf_CFI *cfi,
                                      uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *operations, storage[3];
	size_t count;
	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) ||
	    dwarf_frame_cfa(frame, &operations, &count) || !count)
		return NULL;
	struct cfi_rules *rules = xcalloc(1, sizeof(*rules) + REGISTER_LIMIT * sizeof(struct cfi_rule));
	dwarf_frame_info(frame, NULL, NULL, &rules->is_signal_frame);
	bool is_simple = count == 1 && operations->atom == DW_OP_bregx;
	rules->frame_register =
		is_simple ? register_by_dwarf_number(architecture, operations->number) : NO_REGISTER;
	rules->frame_offset = (int64_t)operations->number2;
	if (rules->frame_register == NO_REGISTER)
		rules->frame_expression = keep(operations, count);
	unsigned return_address =
		architecture->link_register == NO_REGISTER ? REGISTER_PC : architecture->link_register;
	for (unsigned number = 0; number < architecture->register_count; number++) {
		if (dwarf_frame_register(frame, architecture->registers[number].dwarf_number, storage,
		                         &operations, &count))
			continue;
		/* With no operations, NULL means "unchanged" and anything else "undefined". */
		rules->is_root |= number == return_address && !count && operations;
		bool is_frame_address = count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
		                        operations[1].atom == DW_OP_stack_value;
		if (count && !(number == REGISTER_SP && is_frame_address))
			rules->saved[rules->count++] = make_rule(number, operations, count);
	}
	return xreallocarray(rules, 1, sizeof(*rules) + rules->count * sizeof(struct cfi_rule));
}

static void free_rules(void *pointer)
{
	struct cfi_rules *rules = pointer;
	if (rules == &no_rules || rules == &root_rules)
		return;
	for (size_t i = 0; i < rules->count; i++)
		free(rules->saved[i].expression.operations);
	free(rules->frame_expression.operations);
	free(rules);
}

static void open_module_table(struct cfi_table *table, struct module *module)
{
	const struct elf_file *file = module_file(module);
	if (!file || elf_file_machine(file) != table->architecture->elf_machine)
		return;
	table->eh_frame = dwarf_getcfi_elf(file->elf);
	table->has_debug_frame = elf_file_section(file, ".debug_frame", NULL);
}

/* libdw reads only ELF files, so the record is wrapped in one, laid out as perf would lay it out. */
static void open_jit_table(struct cfi_table *table, const struct code *code)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	struct jitdump_unwinding unwinding;
	if (!code->entry || !code_read_record(code, code->entry->unwinding_offset, &storage, &record) ||
	    !jitdump_parse_unwinding(&record, &unwinding) || unwinding.size == unwinding.header_size)
		return;
	struct elf_section section = {
		.name = ".eh_frame",
		.header = {.sh_type = SHT_PROGBITS,
	                   .sh_flags = SHF_ALLOC,
	                   .sh_addralign = WORD_SIZE,
	                   .sh_addr = JIT_CODE_ADDRESS + ALIGN_UP(code->size, JITDUMP_UNWINDING_ALIGNMENT)},
		.bytes = unwinding.data,
		.size = unwinding.size - unwinding.header_size,
	};
	elf_image_build(&table->jit_image, table->architecture->elf_machine, &section, 1);
	elf_version(EV_CURRENT);
	table->jit_elf = table->jit_image.failed
	                         ? NULL
	                         : elf_memory((char *)table->jit_image.data, table->jit_image.size);
	table->eh_frame = table->jit_elf ? dwarf_getcfi_elf(table->jit_elf) : NULL;
}

static struct cfi_table *find_table(struct cfi_cache *cache, const struct architecture *architecture,
                                    const struct place *place)
{
	struct cfi_table **slot = place->code ? vector_slot(&cache->by_code, place->code->id)
	                                      : vector_slot(&cache->by_module, place->module->id);
	if (*slot)
		return *slot;
	*slot = xcalloc(1, sizeof(**slot));
	(*slot)->architecture = architecture;
	if (place->code)
		open_jit_table(*slot, place->code);
	else
		open_module_table(*slot, place->module);
	return *slot;
}

static struct cfi_rules *decode_at(struct cfi_table *table, const struct place *place)
{
	uint64_t address = JIT_CODE_ADDRESS + place->offset;
	if (!table->eh_frame && !table->dwarf && !table->has_debug_frame)
		return NULL;
	if (!place->code && !elf_file_address(module_file(place->module), place->offset, &address))
		return NULL;
	struct cfi_rules *rules = decode_rules(table->architecture, table->eh_frame, address);
	if (!rules && table->has_debug_frame) {
		table->dwarf = dwarf_begin_elf(module_file(place->module)->elf, DWARF_C_READ, NULL);
		table->has_debug_frame = false;
	}
	return rules ?: decode_rules(table->architecture, dwarf_getcfi(table->dwarf), address);
}

const struct cfi_rules *cfi_find(struct cfi_cache *cache, const struct architecture *architecture,
                                 const struct place *place)
{
	if (!place->code && !place->module)
		return NULL;
	struct cfi_table *table = find_table(cache, architecture, place);
	struct cfi_rules *rules = int_map_get_pointer(&table->rules, place->offset);
	if (!rules) {
		rules = decode_at(table, place)
		                ?: is_thread_start(architecture, place) ? &root_rules
		                                                        : &no_rules;
		int_map_set_pointer(&table->rules, place->offset, rules);
	}
	return rules == &no_rules ? NULL : rules;
}

static void restore(const struct cfi_rule *rule, const struct dwarf_context *context,
                    struct registers *caller)
{
	uint64_t value = context->frame_address + rule->offset;
	bool known = rule->kind == CFI_SAVED_IN_FRAME || dwarf_evaluate(&rule->expression, context, &value);
	if (known && rule->kind != CFI_VALUE && !memory_read_word(context->memory, value, &value)) {
		/* In an epilogue, compilers leave the rule for a register that is popped already. Its slot is
		 * then below the stack pointer, and so outside a stack copy. */
		if (context->frame_address + rule->offset < registers_get(context->registers, REGISTER_SP))
			return;
		known = false;
	}
	if (known)
		registers_set(caller, rule->number, value);
	else
		registers_forget(caller, rule->number);
}

bool cfi_apply(const struct cfi_rules *rules, const struct architecture *architecture,
               const struct registers *callee, const struct memory *stack, struct registers *caller)
{
	struct dwarf_context context = {architecture, callee, stack,
	                                registers_get(callee, rules->frame_register) + rules->frame_offset};
	if (rules->frame_register == NO_REGISTER
	            ? !dwarf_evaluate(&rules->frame_expression, &context, &context.frame_address)
	            : !registers_have(callee, rules->frame_register))
		return false;
	*caller = *callee;
	caller->known &= architecture->preserved_registers;
	if (registers_have(callee, architecture->link_register))
		registers_set(caller, architecture->link_register,
		              callee->values[architecture->link_register]);
	registers_set(caller, REGISTER_SP, context.frame_address);
	for (size_t i = 0; i < rules->count; i++)
		restore(&rules->saved[i], &context, caller);
	if (!registers_have(caller, REGISTER_PC))
		registers_take_link(caller, architecture);
	return registers_have(caller, REGISTER_PC) && registers_have(caller, REGISTER_SP);
}

static void free_table(struct cfi_table *table)
{
	if (!table)
		return;
	int_map_free_pointers(&table->rules, free_rules);
	dwarf_cfi_end(table->eh_frame);
	dwarf_end(table->dwarf);
	elf_end(table->jit_elf);
	buffer_free(&table->jit_image);
	free(table);
}

void cfi_cache_free(struct cfi_cache *cache)
{
	vector_each (table, &cache->by_module)
		free_table(*table);
	vector_each (table, &cache->by_code)
		free_table(*table);
	vector_free(&cache->by_module);
	vector_free(&cache->by_code);
}
