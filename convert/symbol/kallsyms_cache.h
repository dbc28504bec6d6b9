/* A copy of the running kernel's own symbols, which do not change until the next boot. The kernel takes a
 * twentieth of a second to print them, and that is a large part of a short conversion. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The lines are in the order of their addresses, and are searched where they lie. A zeroed one is closed. */
struct kallsyms_cache {
	const char *text;
	size_t size;
};

struct kernel_symbol {
	uint64_t address;
	const char *rest; /* of its line: " TYPE NAME", maybe "\t[MODULE]", and a line end */
};

/* Reads a line of any kallsyms. */
struct kernel_symbol kernel_symbol_parse(const char *line);

/* False if there is no copy from this boot. */
bool kallsyms_cache_open(struct kallsyms_cache *cache);
/* The last symbol at or below the address. Its `rest` is NULL if the address is not between two symbols. */
struct kernel_symbol kallsyms_cache_find(const struct kallsyms_cache *cache, uint64_t address);
/* 0 if there is no such symbol. */
uint64_t kallsyms_cache_address(const struct kallsyms_cache *cache, const char *name);
void kallsyms_cache_close(struct kallsyms_cache *cache);
/* Takes the lines that come before the modules'. A failure is of no consequence. */
void kallsyms_cache_store(const char *lines, size_t size);
