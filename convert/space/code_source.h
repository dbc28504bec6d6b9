/* What describes a process's generated code: a jitdump with its journal, a perf map, or the VM's own memory.
 * Each kind begins its own struct with a `struct code_source`, and gives it its operations.
 *
 * A source that is a file has numbered entries, each of which puts code at an address. It may grow while its
 * producer runs, and is retired once no process uses it. The code and methods that it has given out live
 * until it is freed. Only one thread may use a source. */
#pragma once

#include "convert/read/jit/jitdump.h"
#include "convert/read/jit/journal.h"
#include "convert/read/jit/journal_end.h"
#include "convert/space/runtime.h"

struct code;

/* What owns an address: one for each entry. A slot stays where it is while its source grows. */
struct code_slot {
	struct code_source *source;
	uint32_t entry;
	uint32_t code; /* its place in the source's `codes`, counting from 1; 0 until it is read */
};

/* What an interpreted frame says of its method. */
struct method_query {
	uint64_t handle;
	uint64_t bytecode; /* an address in the method's, or 0 */
	uint64_t closure;  /* in V8 */
	uint64_t time;
};

struct code_source_ops {
	/* It has names and ranges but no machine code, and at best rough times: it is a perf map. */
	bool has_only_names;

	/* A source with entries has these three. The first fills in what an entry says of its code. */
	void (*read_code)(struct code *code, size_t entry);
	/* The range that an entry puts code in, given the code that is `live`. Its owner is a slot. */
	struct range (*place)(struct code_slot *slot, const struct range_map *live);
	/* Frees the source's own struct, and what only that refers to. */
	void (*free)(struct code_source *source);

	/* The rest may be NULL. The first three are behind the functions in code.h. */
	const struct method *(*method)(const struct code *code, uint64_t id);
	const struct method *(*running_method)(const struct code_source *source,
	                                       const struct method_query *query);
	void (*introduce)(struct code *code, uint64_t closure);
	/* The time before which an entry may not have been written yet, if the timeline is only rough. */
	uint64_t (*known_since)(const struct code_slot *slot);
	/* True if two entries are known to describe the same function. */
	bool (*is_same_function)(const struct code_slot *a, const struct code_slot *b);
	/* True if an entry is only a half-written repetition of the one that `owners` has at its address. */
	bool (*is_partial_repeat)(const struct code_slot *slot, const struct range_map *owners);
	/* Indexes what has been appended. Returns false if nothing has changed. */
	bool (*catch_up)(struct code_source *source);
	/* Frees what only lookups by address need. */
	void (*retire)(struct code_source *source);
};

struct code_source {
	const struct code_source_ops *ops;
	char *path;                               /* NULL unless it is a file */
	enum runtime_id runtime;                  /* RUNTIME_JIT where only the names can tell */
	uint32_t machine;                         /* the ELF number of its code's architecture, or 0 */
	const struct vm_description *description; /* never NULL */
	/* For the readers of records that only these formats have. Either may be NULL. */
	struct jitdump *dump;
	struct journal *journal;

	size_t entry_count;
	const struct jitdump_entries *timeline; /* each entry's time and range; NULL if it has no times */
	/* In the source's clock, and UINT64_MAX for never. After the end it knows only permanent code, and
	 * after a loss of records it is not sure of any other. */
	struct journal_end end;
	uint64_t lost_from;
	bool may_grow, is_retired;
	bool has_grown; /* at the latest code_source_catch_up */
	bool is_guess;  /* only its addresses tie it to its process */
	bool claimed;   /* some process is known to have written it */
	bool is_in_use; /* see jit_files_retire_unused */

	VECTOR(struct code_slot *) slot_blocks;
	VECTOR(struct code *) codes; /* that it has given out */
	uint32_t *next_code_id;
	struct warnings *warnings;

	/* For lookups that cannot go by time: each address's last owner, and the ranges that had several. */
	struct range_map last_owners, contested;
	size_t owners_listed; /* how many entries those two cover */
};

/* Opens a jitdump, or a perf map if the path ends in ".map" or ".map.gz". NULL, with a warning, if it cannot
 * be read. With `may_grow`, a dump's producer is taken to be still writing. */
struct code_source *code_source_open(const char *path, bool may_grow, uint32_t *next_code_id,
                                     struct warnings *warnings);
/* Indexes what has been appended, if the source may grow. Without `may_grow` this is the last time, so a
 * record that is cut short is now reported. */
void code_source_catch_up(struct code_source *source, bool may_grow);
/* Frees the entries and their slots. The code that it has given out can still be named. */
void code_source_retire(struct code_source *source);
void code_source_free(struct code_source *source);

enum { SLOTS_PER_BLOCK = 256 };

static inline struct code_slot *code_source_slot(const struct code_source *source, size_t entry)
{
	return &source->slot_blocks.items[entry / SLOTS_PER_BLOCK][entry % SLOTS_PER_BLOCK];
}

/* The source must have a timeline. */
static inline const struct jitdump_entry *code_slot_entry(const struct code_slot *slot)
{
	return &slot->source->timeline->items[slot->entry];
}

/* Reads the code, if this is the first call. */
struct code *code_slot_code(struct code_slot *slot);
/* 0 if the entry's time is exact. */
uint64_t code_slot_known_since(const struct code_slot *slot);

/* The last owner of an address, whatever the time; its owner is a slot. NULL if it never had one. */
const struct range *code_source_last_owner(struct code_source *source, uint64_t address);
/* True if different functions have owned the address. */
bool code_source_is_contested(struct code_source *source, uint64_t address);
/* Applies an entry of the timeline to a map whose owners are slots. */
void code_source_apply(struct code_source *source, size_t entry, struct range_map *live);

/* For the kinds of source. */
struct code_source code_source_empty(void);
void code_source_add_entries(struct code_source *source, size_t count);
/* Frees the slots from `count` on. */
void code_source_keep_entries(struct code_source *source, size_t count);
void code_source_free_codes(struct code_source *source);
/* Each makes a source of its kind, which begins as a copy of `shared`. */
struct error *dump_source_open(struct code_source **source, struct code_source shared);
struct error *map_source_open(struct code_source **source, struct code_source shared);
