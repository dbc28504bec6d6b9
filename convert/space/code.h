/* A piece of generated code, as its source describes it. */
#pragma once

#include "convert/space/code_source.h"

/* One load. It is read when a sample first lands in it, and lives as long as its source. */
struct code {
	uint32_t id; /* dense, from 0: other layers keep tables by it */
	bool name_may_be_cut;
	struct code_source *source;
	char *name;
	uint64_t address, size;      /* as it was loaded, wherever it moved later */
	uint8_t *bytes;              /* NULL if the source has none */
	struct jitdump_entry *entry; /* a copy of its own; NULL unless the source is a jitdump */
	struct code_facts *facts;    /* NULL if the source has none */
};

/* Each is NULL if the source does not know. */
const struct method *code_source_running_method(const struct code_source *source, struct method_query query);
const struct method *code_method(const struct code *code, uint64_t id);
/* Some code does not lead to its function. This offers a closure that one of its frames may be running. */
void code_introduce(struct code *code, uint64_t closure);
/* True of what a VM generates once and never frees or moves, such as its interpreter and builtins. */
bool code_is_permanent(const struct code *code);
/* Reads one of the records that go with a load, given its offset in the entry. False if there is none. */
bool code_read_record(const struct code *code, uint64_t offset, struct buffer *storage,
                      struct record *record);
void code_free(struct code *code);
