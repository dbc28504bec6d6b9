#include "convert/read/vm_description.h"

#include "common/base/text.h"

uint64_t vm_fact(const struct vm_description *description, const char *name)
{
	vector_each (fact, &description->facts)
		if (text_equal(fact->name, name))
			return fact->value;
	return 0;
}

static const char *keep(struct vm_description *description, const char *name)
{
	return intern_text(&description->names, intern_string(&description->names, name));
}

void vm_description_add_fact(struct vm_description *description, const char *name, uint64_t value)
{
	vector_push(&description->facts, (struct vm_fact){keep(description, name), value});
}

void vm_description_add_region(struct vm_description *description, uint64_t start, uint64_t size,
                               const char *name)
{
	range_map_replace(&description->regions,
	                  (struct range){start, range_end(start, size), (void *)keep(description, name)});
}

void vm_description_free(struct vm_description *description)
{
	vector_free(&description->facts);
	range_map_free(&description->regions);
	intern_free(&description->names);
}
