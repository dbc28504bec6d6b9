/* Gives the recorder the generated code that it needs to unwind a stack. The stack is walked here first, with
 * a `vm_reader`, and all code and methods that this walk has met become records. A zeroed struct is ready. */
#pragma once

#include "convert/backtrace/inspection.h"
#include "convert/record/outside/outside_files.h"

struct code_records {
	VECTOR(uint64_t) described; /* by a code's id: its method when it was last written */
	struct physical_stack stack;
};

/* The facts and regions of the VM. */
void code_records_put_vm(const struct vm_reader *vm, struct outside_files *files);
/* For a thread whose stack is held in the inspection's memory. False if the walk has not reached the root, as
 * in code that was mapped after the inspection listed the mappings. */
bool code_records_put_stack(struct code_records *records, struct inspection *inspection,
                            const struct stopped_thread *thread, struct outside_files *files, uint64_t time);
/* Call when the inspection is closed. It leaves the struct ready. */
void code_records_free(struct code_records *records);
