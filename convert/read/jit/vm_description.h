/* What holds for a VM as a whole: named numbers, and the named parts of its interpreter. A journal gives it,
 * or the VM's own memory. A zeroed one says nothing. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "common/base/range_map.h"

struct vm_description {
	struct int_map facts;     /* by the hashes of their names */
	struct range_map regions; /* owners are names */
	struct intern_table names;
};

/* The names of facts are in jitstack/journal.h. 0 if it is not known. */
uint64_t vm_fact(const struct vm_description *description, const char *name);
void vm_description_add_fact(struct vm_description *description, const char *name, uint64_t value);
void vm_description_add_region(struct vm_description *description, uint64_t start, uint64_t size,
                               const char *name);
void vm_description_free(struct vm_description *description);
