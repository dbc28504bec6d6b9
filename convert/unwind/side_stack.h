/* A side stack is frames that a runtime keeps off the machine's stack, plus where they join it.
 *
 * An interpreter's frames come in segments. Each segment is run by one native call of the VM's entry
 * function, and joins the machine's stack just inside that call. The call is found by an address in its frame
 * if the VM keeps one, and otherwise by counting. Frames that no such call is left for go outside the root,
 * which is also where callers that are kept in the heap belong.
 *
 * A side stack comes from a journal (journalled_stacks.h) or from a snapshot (side_reader.h). Its methods
 * belong to that source. Nothing here is thread-safe. */
#pragma once

#include "convert/read/function_table.h"
#include "convert/unwind/walk.h"

struct side_reader;

/* What a runtime says about its side stacks. Only `name_frame` is required. */
struct side_stack_kind {
	struct frame (*name_frame)(const struct physical_frame *frame, struct intern_table *strings);
	const struct gap *collection; /* the label for a stack that is collecting */
	/* Its segments have entry addresses, and it needs no anchor. Generated code that calls the entry
	 * function is a trampoline for the same function, and is left out. */
	bool joins_by_address;
	/* The anchor is an address in the VM's own file, from which the entry function can be found. This is
	 * the journal's fact that holds it. */
	const char *anchor_fact;
	/* Returns the entry function's span, or an empty one. It and `anchor` are offsets in the file. */
	struct file_span (*find_entry)(const struct elf_file *file, uint64_t anchor);
	/* The side stack also has the frames that generated code runs, and they replace its machine frames.
	 */
	bool covers_generated_code;
	/* Returns NULL if the snapshot has no such VM. */
	struct side_reader *(*open_reader)(struct snapshot_memory *memory, struct warnings *warnings);
};

struct side_frame {
	const struct method *method; /* NULL if it is not known */
	uint32_t line;               /* 0 if it is not known */
	uint8_t flags;               /* enum journal_frame_flag */
	/* For the outermost frame of a segment: an address in the machine frame that runs it. Else 0. */
	uint64_t entry_address;
};

struct side_stack {
	enum runtime_id runtime;
	VECTOR(struct side_frame) frames; /* leaf first */
	bool is_cut, is_approximate;
	bool is_collecting; /* its innermost frame has set off the garbage collector, which is running */
};

/* Where a side stack joins the machine's. With a zeroed one, all of its frames go outside the root. */
struct side_join {
	const struct module *module;
	struct file_span entry; /* offsets in that module */
	bool covers_generated_code;
};

/* What interleaving keeps from one stack to the next. A zeroed one is ready. */
struct interleaver {
	VECTOR(struct file_span) entries; /* by module id */
	struct int_map entries_sought;
	struct physical_stack merged;
};

/* Finds where a runtime's side stacks join, given the place of its anchor. */
struct side_join side_join_find(struct interleaver *interleaver, enum runtime_id runtime,
                                struct place anchor);
/* Merges the side stack's frames into `stack`. */
void interleave(struct interleaver *interleaver, struct side_join join, const struct side_stack *side,
                struct physical_stack *stack);
void interleaver_free(struct interleaver *interleaver);
