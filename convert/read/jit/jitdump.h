/* Reads jitdump files, liberally: whatever has a clear meaning is accepted.
 *
 * Indexing notes where each load's records are and decodes nothing else. Names, line tables and code are
 * read from the file when a sample first needs them. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/range_map.h"
#include "common/base/vector.h"
#include "common/base/warnings.h"
#include "convert/read/jit/record_scan.h"
#include "jitstack/jitdump.h"

/* Before 2020 perf wanted line rows this much too high, and V8 and LLVM still write them so. */
enum { JITDUMP_OLD_ROW_BIAS = 0x40 };
#define JITDUMP_V8_PAD 0xdeadbeefU

extern const struct framed_format jitdump_format;

/* A load or a move. */
struct jitdump_entry {
	uint64_t time, address, index;
	uint64_t offset; /* of the record */
	union {
		struct {
			uint64_t lines_offset, unwinding_offset; /* 0 if there is no such record */
		};
		uint64_t old_address;
	};
	uint32_t size : 31, is_move : 1;
	uint32_t pid;
};

struct jitdump_entries {
	struct jitdump_entry *items;
	size_t count, capacity;
};

/* What indexing carries from one record to the next. */
struct jitdump_pairing {
	struct jitdump_line_table {
		uint64_t address, offset;
		uint64_t first_row; /* relative to the code */
		bool is_lent;       /* the load before it has it, unless the next load claims it */
	} waiting;
	/* From address to offset: the tables whose load comes after another thread's records. */
	struct int_map overtaken;
	uint64_t unwinding_offset;
	size_t skipped;
	uint64_t lowest_first_row;
	bool rows_pass_the_end;
};

struct jitdump {
	struct framed_file framed;
	uint64_t flags;
	/* From jitdump_index: */
	struct jitdump_entries entries;
	struct jitdump_pairing pairing;
	uint64_t row_bias;
	bool has_several_writers; /* forked children wrote to it too */
};

/* The parsed records borrow from the record's body. */
struct jitdump_load {
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
	const char *name;
	size_t name_length;
	const uint8_t *code; /* NULL if the producer left it out */
	size_t padding;      /* after the code */
};

struct jitdump_move {
	uint32_t pid, tid;
	uint64_t old_address, address, size, index;
};

struct jitdump_unwinding {
	const uint8_t *data;
	uint64_t size, header_size, mapped_size;
};

struct jitdump_row {
	uint64_t address;
	uint32_t line, discriminator;
	const char *file;
	size_t file_length; /* as stored: V8's damaged names keep their length, but not their text */
};

/* Walks the rows of a DEBUG_INFO record. */
struct jitdump_rows {
	struct cursor rest;
	uint64_t address, left;
	/* If set, a row is known by its address lying within this many bytes of the code's start. That finds
	 * the rows in V8's tables, whose file names may hold NULs. */
	uint64_t span;
	struct jitdump_row row;
};

struct error *jitdump_open(struct jitdump *dump, const char *path);
/* Indexes the records that it has not seen yet. Their entries are added in time order, after any earlier
 * call's, which keep their numbers. Faults are reported by the call that finds `framed.may_grow` clear. */
void jitdump_index(struct jitdump *dump, struct warnings *warnings);
void jitdump_close(struct jitdump *dump);

static inline bool jitdump_is_written_by_v8(const struct jitdump *dump)
{
	return dump->framed.pad == JITDUMP_V8_PAD;
}

/* Where an entry puts code, given the code that is `live`. A load's range gets `owner`, and a move's that of
 * the code which it moves. A move of code that we never saw gives an empty range. */
struct range jitdump_entry_range(const struct jitdump_entry *entry, void *owner,
                                 const struct range_map *live);

/* Each is false if the record is too short for its fields. */
bool jitdump_parse_load(const struct record *record, struct jitdump_load *load);
bool jitdump_parse_move(const struct record *record, struct jitdump_move *move);
bool jitdump_parse_unwinding(const struct record *record, struct jitdump_unwinding *unwinding);
bool jitdump_parse_rows(const struct record *record, struct jitdump_rows *rows);
/* Makes the rows readable whatever the dump's producer did to them, given the size of their code. */
void jitdump_rows_expect(struct jitdump_rows *rows, const struct jitdump *dump, uint64_t code_size);
/* The next row, or NULL. */
const struct jitdump_row *jitdump_rows_next(struct jitdump_rows *rows);
