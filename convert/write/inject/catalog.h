/* Puts each sampled piece of JIT code, once, into a shard: a generated ELF file that perf can read. An
 * inlined or interpreted frame has no code of its own, so it gets a stand-in: a tiny symbol, at an address
 * that no program can use. */
#pragma once

#include "convert/symbol/symbolizer.h"
#include "convert/write/inject/shard.h"
#include "convert/write/inject/shard_folder.h"

/* What must be mapped for perf to name an address. */
struct shard_mapping {
	uint64_t start, size, file_offset;
	uint32_t shard; /* counting from 1 */
};

struct catalog {
	struct shard_folder *folder;
	struct symbolizer *symbolizer;
	struct perf_header *header; /* gains the shards' build IDs */
	uint16_t dumps_machine;     /* as ELF numbers it; 0 until a dump's code is sampled */
	uint32_t shard_count;
	size_t function_count;
	struct open_shard {
		struct shard shard;
		uint32_t number; /* 0 if none is open */
	} code, stand_ins;
	struct int_map placed_code, placed_stand_ins;
};

/* `address` is the one that the place is of. */
struct shard_mapping catalog_code(struct catalog *catalog, const struct place *place, uint64_t address);
struct shard_mapping catalog_stand_in(struct catalog *catalog, uint32_t frame, uint64_t *address);
/* Writes the shards that are still open. */
void catalog_flush(struct catalog *catalog);
void catalog_free(struct catalog *catalog);
