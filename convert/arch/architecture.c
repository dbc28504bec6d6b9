#include "convert/arch/architecture.h"

#include <elf.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

extern const struct architecture architecture_x86_64, architecture_aarch64;

/* The first is the default. Of the last three, `inject` needs the ELF number and nothing else is known. */
static const struct architecture *const architectures[] = {
	&architecture_x86_64,
	&architecture_aarch64,
	&(const struct architecture){"ppc64", EM_PPC64, {"ppc64"}},
	&(const struct architecture){"riscv", EM_RISCV, {"riscv"}},
	&(const struct architecture){"s390", EM_S390, {"s390"}},
};

static const struct architecture unknown;

const struct architecture *architecture_by_elf_machine(unsigned machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (architectures[i]->elf_machine == machine)
			return architectures[i];
	return &unknown;
}

const struct architecture *architecture_by_perf_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		const char *const *names = architectures[i]->perf_names;
		if (text_after(name, names[0]) || (names[1] && text_after(name, names[1])))
			return architectures[i];
	}
	return &unknown;
}

const struct architecture *architecture_by_debugger_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		const struct architecture *row = architectures[i];
		if (architecture_can_unwind(row) &&
		    (strstr(name, row->name) || strstr(name, row->perf_names[0])))
			return row;
	}
	return NULL;
}

const struct architecture *architecture_default(void)
{
	return architectures[0];
}

const struct architecture *architecture_of_perf_registers(const char *name, uint64_t mask)
{
	if (*name) {
		const struct architecture *named = architecture_by_perf_name(name);
		return architecture_can_unwind(named) ? named : NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (architecture_can_unwind(architectures[i]) &&
		    (mask >> architectures[i]->registers[REGISTER_PC].perf_bit & 1) &&
		    !(mask & architectures[i]->perf_refused_bits))
			return architectures[i];
	return NULL;
}

unsigned register_by_dwarf_number(const struct architecture *architecture, uint64_t dwarf_number)
{
	for (unsigned number = 0; number < architecture->register_count; number++)
		if (architecture->registers[number].dwarf_number == dwarf_number)
			return number;
	return NO_REGISTER;
}

struct registers registers_from_perf(const struct architecture *architecture, uint64_t mask,
                                     struct cursor dump)
{
	uint64_t by_bit[64], present = 0;
	/* A mask has its bits in one or two runs, so each run is copied whole. Recordings of the other byte
	 * order are never unwound. */
	while (mask && cursor_left(&dump) >= WORD_SIZE) {
		unsigned first = __builtin_ctzll(mask);
		uint64_t gaps = ~(mask >> first);
		size_t count = MIN(gaps ? (size_t)__builtin_ctzll(gaps) : 64, cursor_left(&dump) / WORD_SIZE);
		uint64_t run = UINT64_MAX >> (64 - count) << first;
		cursor_copy(&dump, &by_bit[first], count * WORD_SIZE);
		present |= run;
		mask &= ~run;
	}
	struct registers registers = {0};
	for (unsigned number = 0; number < architecture->register_count; number++) {
		unsigned bit = architecture->registers[number].perf_bit;
		if (present >> bit & 1)
			registers_set(&registers, number, by_bit[bit]);
	}
	return registers;
}

struct registers registers_from_status(const struct architecture *architecture, const uint64_t *words)
{
	struct registers registers = {0};
	for (unsigned number = 0; number < architecture->register_count; number++)
		registers_set(&registers, number, words[architecture->registers[number].status_index]);
	return registers;
}
