/* Where in machine code the samples of one function fell, for each compiled version of it: each JIT
 * compilation, each native copy, and each other function that it was inlined into. It points into the input,
 * which must outlive it. */
#pragma once

#include "convert/profile/profile.h"
#include "convert/symbol/elf_symbols.h"

/* The samples at one place. */
struct hit {
	uint32_t function, track;
	uint32_t site;   /* of the function that the code was compiled from */
	uint32_t callee; /* a function plus 1, if the place is a call of it; else 0 */
	struct place place;
	uint64_t weight;
};

struct version {
	struct place start;
	uint64_t address, size; /* as loaded; in a native file, the file's own address */
	uint32_t site;
	const struct elf_symbols *symbols; /* of a native file */
	uint64_t self, calls;              /* weights */
	VECTOR(struct hit) hits;           /* by offset */
};

struct hot_code {
	const char *query; /* only the functions that it matches are followed. Set this, and zero the rest */
	VECTOR(uint8_t) verdicts;
	struct intern_table keys;
	VECTOR(struct hit) hits;
	VECTOR(struct elf_symbols *) symbols; /* by module */
	VECTOR(struct version) versions;      /* the most sampled first */
};

/* Takes note of the sample that was last added to the profile. */
void hot_code_add(struct hot_code *hot, const struct profile *profile, const struct sample *sample);
void hot_code_find_versions(struct hot_code *hot, const struct profile *profile, uint32_t function,
                            uint32_t event);
/* The version's machine code, for the caller to free; NULL if it was not recorded. */
uint8_t *version_read_bytes(const struct version *version);
/* The function at an address of the same native file, or NULL. The caller frees it. */
char *version_name_target(const struct version *version, uint64_t address);
/* The version's architecture, as an ELF e_machine value. */
unsigned version_machine(const struct version *version);
void hot_code_free(struct hot_code *hot);
