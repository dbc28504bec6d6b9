/* What holds for a VM as a whole: named numbers, the named parts of its interpreter, and where its classes
 * came from. A journal gives it, or the VM's own memory. A zeroed one says nothing. */
#pragma once

#include "common/base/cursor.h"
#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "common/base/range_map.h"

struct vm_description {
	struct int_map facts;                   /* by the hashes of their names */
	struct range_map regions;               /* owners are names */
	struct int_map origins;                 /* from their numbers to the paths of jars and directories */
	const char *main_origin, *main_package; /* of the main class; NULL if it is not known */
	struct intern_table names;
};

/* The names of facts are in jitstack/journal.h. 0 if it is not known. */
uint64_t vm_fact(const struct vm_description *description, const char *name);
void vm_description_add_fact(struct vm_description *description, const char *name, uint64_t value);
void vm_description_add_region(struct vm_description *description, uint64_t start, uint64_t size,
                               const char *name);
/* Each takes the fields of a journal's record. */
void vm_description_read_origin(struct vm_description *description, struct cursor *body);
void vm_description_read_main_class(struct vm_description *description, struct cursor *body);
void vm_description_free(struct vm_description *description);
