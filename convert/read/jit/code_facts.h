/* What is known of a method and of a piece of generated code, from a journal or from the VM's own memory. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vector.h"
#include "common/vm/code_tables.h"
#include "jitstack/journal.h"

struct method_row {
	uint32_t position, line, column;
	struct row_origin origin;
};

struct method {
	uint64_t id, handle, bytecode_start, bytecode_size;
	char *name, *signature, *file;
	const char *type;            /* the type of its frames, such as "block", or NULL */
	const struct script *script; /* in V8, or NULL; it lives as long as the method */
	uint32_t start_line, start_column;
	VECTOR(struct method_row) rows;
	char *texts;           /* of the rows' origins, or NULL */
	uint64_t class_origin; /* a number among the origins of the VM's description, or 0 */
};

struct code_facts {
	uint64_t index, method_id;
	enum journal_code_role role;
	char *tier;
	int64_t frame_size, frame_complete, original_pc_slot, stubs_offset; /* negative if unknown */
	VECTOR(struct inline_scope) scopes;
	VECTOR(struct scope_range) ends;
};

/* Of code about which nothing is known. Its tier is NULL. */
extern const struct code_facts unknown_code_facts;

/* Each copies arrays, as common/vm makes them. */
void code_facts_set_tables(struct code_facts *facts, const struct buffer *scopes,
                           const struct buffer *ranges);
struct method *method_from_parts(uint64_t id, struct buffer *name, struct buffer *signature,
                                 struct buffer *file, const struct buffer *rows);

void method_free(struct method *method);
void code_facts_free(struct code_facts *facts);

/* True also for the address 0, which stands for "not known". */
bool method_has_bytecode(const struct method *method, uint64_t address);
/* The row for a bytecode position, where a negative one is the method's entry. Zeroed if there is no
 * table. */
struct method_row method_row_at(const struct method *method, int64_t position);
/* The range that ends right at `offset`, as each call's does at its return address; or NULL. */
const struct scope_range *code_facts_end_at(const struct code_facts *facts, uint64_t offset);
