/* The second provider of code facts. A journal says what was at an address at a time; a reader says what is
 * there now, from the VM's own memory. Both give the same codes and methods, so the unwinder and the
 * symbolizer do not tell them apart. What a reader returns lives as long as it does. */
#pragma once

#include "convert/space/code.h"
#include "convert/space/vm/thread_notes.h"
#include "convert/space/vm/vm_file.h"

/* A piece of generated code that there is now, from its entry on. `identity` differs if other code comes to
 * the same place. */
typedef void vm_code_visitor(void *context, uint64_t start, uint64_t size, uint64_t identity);

struct vm_reader_ops {
	/* `file_offset` is where the address lies in the VM's own file, or 0. Makes it with
	 * vm_reader_add_code. */
	struct code *(*read_code)(struct vm_reader *reader, uint64_t address, uint64_t file_offset);
	/* For the caller to own; NULL if there is no such method. */
	struct method *(*read_method)(struct vm_reader *reader, uint64_t id);
	const struct method *(*running_method)(struct vm_reader *reader, const struct method_query *query);
	void (*each_code)(struct vm_reader *reader, vm_code_visitor *visit, void *context);
	/* In a process that runs on, each gives a number that changes once something else is in that place.
	 */
	uint64_t (*identify_code)(struct vm_reader *reader, const struct code *code);
	uint64_t (*identify_method)(struct vm_reader *reader, uint64_t id);
	/* The rest may be NULL. */
	uint64_t (*entry)(struct vm_reader *reader, const struct code *code);
	void (*introduce)(struct vm_reader *reader, struct code *code, uint64_t closure);
	/* Holds what a stopped thread's stack points at, if that may soon be moved. */
	void (*hold)(struct vm_reader *reader, uint64_t stack_start, uint64_t stack_end);
	void (*release)(struct vm_reader *reader);
	/* A live process is stopped meanwhile, so it must be quick. */
	void (*describe_threads)(struct vm_reader *reader, struct thread_notes *notes);
};

/* The first member of each runtime's own reader. */
struct vm_reader {
	struct code_source source; /* it has no entries */
	const struct vm_reader_ops *ops;
	struct snapshot_memory *memory;
	struct vm_file file;
	struct vm_description description;
	struct range_map code_by_address;
	struct int_map methods;
	/* If the process runs on: the identities of code by its id, and of methods. */
	VECTOR(uint64_t) code_identities;
	struct int_map method_identities;
	VECTOR(struct method *) replaced_methods;
	/* Likewise, the code that was found to be gone. For the reader's owner to empty. */
	VECTOR(struct code *) replaced;
};

/* NULL if the process has no such VM, or, with a warning, if we do not know its layout. */
struct vm_reader *vm_reader_open(struct snapshot_memory *memory, struct warnings *warnings);
void vm_reader_free(struct vm_reader *reader);
/* The code around an address, or NULL. `*offset` is the address's in `module`, and becomes that in the
 * code. */
struct code *vm_reader_find_code(struct vm_reader *reader, uint64_t address, const struct module *module,
                                 uint64_t *offset);
/* Where every call of the code comes by. A check of the receiver's class may lie before it. */
uint64_t vm_reader_entry(struct vm_reader *reader, const struct code *code);
const struct method *vm_reader_method(struct vm_reader *reader, uint64_t id);

/* For the runtimes' readers. */
void vm_reader_init(struct vm_reader *reader, const struct vm_reader_ops *ops, enum runtime_id runtime,
                    struct snapshot_memory *memory, const struct vm_file *file);
/* Its facts are all unknown. */
struct code *vm_reader_add_code(struct vm_reader *reader, uint64_t start, uint64_t size, const char *name,
                                enum journal_code_role role);
