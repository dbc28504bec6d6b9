#include "convert/read/jit/vm_description.h"

#include <string.h>

static uint64_t key_of(const char *name)
{
	return hash_bytes(name, strlen(name), 0);
}

uint64_t vm_fact(const struct vm_description *description, const char *name)
{
	return int_map_get(&description->facts, key_of(name));
}

void vm_description_add_fact(struct vm_description *description, const char *name, uint64_t value)
{
	int_map_set(&description->facts, key_of(name), value);
}

static const char *keep(struct vm_description *description, const char *name)
{
	return intern_text(&description->names, intern_string(&description->names, name));
}

void vm_description_add_region(struct vm_description *description, uint64_t start, uint64_t size,
                               const char *name)
{
	const char *kept = keep(description, name);
	range_map_replace(&description->regions, (struct range){start, range_end(start, size), (void *)kept});
}

void vm_description_read_origin(struct vm_description *description, struct cursor *body)
{
	uint64_t number = cursor_uleb(body);
	const char *path = cursor_string(body);
	if (number && !body->failed)
		int_map_set_pointer(&description->origins, number, keep(description, path));
}

void vm_description_read_main_class(struct vm_description *description, struct cursor *body)
{
	description->main_origin = int_map_get_pointer(&description->origins, cursor_uleb(body));
	description->main_package = keep(description, cursor_string(body));
}

void vm_description_free(struct vm_description *description)
{
	int_map_free(&description->origins);
	int_map_free(&description->facts);
	range_map_free(&description->regions);
	intern_free(&description->names);
}
