/* One ELF file in the making, which packs many functions with their code, symbols and lines.
 * Unless it has a `start`, a function's address in it is also its offset in the file. A zeroed shard is
 * empty. */
#pragma once

#include "convert/read/build_id.h"
#include "convert/write/inject/dwarf_lines.h"

struct shard {
	uint64_t start; /* for a debugger: functions are where the process has them, from here on */
	struct buffer text, symbols, names;
	struct buffer frame_rules; /* a .debug_frame section, or empty */
	struct dwarf_lines lines;
	size_t function_count;
};

/* Where the next function will be. Add its rows to `lines` first. */
uint64_t shard_next_address(const struct shard *shard);
/* Has the next function start further on. */
void shard_skip_to(struct shard *shard, uint64_t address);
/* `code` may be NULL, for zeros. */
void shard_add_function(struct shard *shard, const char *name, const uint8_t *code, uint64_t size);
/* Builds the file's image, and leaves the shard empty. */
struct build_id shard_finish(struct shard *shard, uint16_t machine, struct buffer *image);
void shard_free(struct shard *shard);
