/* JIT code, and what describes it: a jitdump with its journal, a perf map, or the VM's own memory. */
#pragma once

#include "convert/read/jit/jitdump.h"
#include "convert/read/jit/journal.h"
#include "convert/read/jit/journal_end.h"
#include "convert/read/jit/map_times.h"
#include "convert/read/jit/perf_map.h"
#include "convert/space/runtime.h"

/* One load. It comes into being when a sample first lands in it, and lives as long as its source. */
struct code {
	uint32_t id; /* dense, from 0: other layers keep tables by it */
	struct code_source *source;
	char *name;
	uint64_t address, size; /* as it was loaded, wherever it moved later */
	bool name_may_be_cut;
	uint8_t *bytes;                    /* NULL if the source has none */
	const struct jitdump_entry *entry; /* NULL in a perf map */
	struct code_facts *facts;          /* NULL without a journal */
};

/* What owns an address: one for each entry of a source. */
struct code_slot {
	struct code_source *source;
	struct code *code;
};

struct code_source {
	char *path;
	enum runtime_id runtime; /* RUNTIME_JIT where only the names can tell */
	bool is_map;
	struct perf_map map;
	struct map_times map_times; /* if there are any, `dump` has an entry for each of the map's */
	struct jitdump dump;
	struct journal *journal;                  /* or NULL */
	struct vm_reader *vm;                     /* in place of any file, or NULL */
	const struct vm_description *description; /* from either; never NULL */
	/* In the source's clock, and UINT64_MAX for never. After the end it knows only permanent code, and
	 * after a loss of records it is not sure of any other. */
	struct journal_end end;
	uint64_t lost_from;
	struct code_slot *slots;
	size_t slot_count;
	uint32_t *next_code_id;
	struct warnings *warnings;
	bool is_guess; /* only its addresses tie it to its process */
	bool claimed;  /* some process is known to have written it */

	/* For lookups that cannot go by time: each address's last owner, and the ranges that had several. */
	struct range_map last_owners, contested;
	bool owners_listed;
};

/* Opens a jitdump, or a perf map if the path ends in ".map" or ".map.gz". NULL, with a warning, if it cannot
 * be read. */
struct code_source *code_source_open(const char *path, uint32_t *next_code_id, struct warnings *warnings);
void code_source_free(struct code_source *source);

/* What an interpreted frame says of its method. */
struct method_query {
	uint64_t handle;
	uint64_t bytecode; /* an address in the method's, or 0 */
	uint64_t closure;  /* in V8 */
	uint64_t time;
};

/* Each is NULL if the source does not know. */
const struct method *code_source_running_method(const struct code_source *source, struct method_query query);
const struct method *code_method(const struct code *code, uint64_t id);
/* Some code does not lead to its function. This offers a closure that one of its frames may be running. */
void code_introduce(struct code *code, uint64_t closure);
/* True of what a VM generates once and never frees or moves, such as its interpreter and builtins. */
bool code_is_permanent(const struct code *code);
void code_free(struct code *code);

/* The last owner of an address, whatever the time; its owner is a slot. NULL if it never had one. */
const struct range *code_source_last_owner(struct code_source *source, uint64_t address);
bool code_source_is_contested(struct code_source *source, uint64_t address);
/* Applies one of a dump's loads or moves to a map whose owners are slots. */
void code_source_apply(struct code_source *source, size_t entry, struct range_map *live);

struct code *code_slot_code(struct code_slot *slot);
/* Until this time a timed perf map's line may not have been written yet. 0 for other sources. */
uint64_t code_slot_known_since(const struct code_slot *slot);
/* The slot's dump entry; NULL in a perf map without times. */
const struct jitdump_entry *code_slot_entry(const struct code_slot *slot);
/* Reads one of the records that go with a load, given its offset in the entry. False if there is none. */
bool code_read_record(const struct code *code, uint64_t offset, struct buffer *storage,
                      struct record *record);
