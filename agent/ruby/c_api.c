#include "agent/ruby/c_api.h"

#include <dlfcn.h>

struct ruby_c_api ruby_api;

static void *find(const char *name, bool *has_all)
{
	void *address = dlsym(RTLD_DEFAULT, name);
	*has_all &= address != NULL;
	return address;
}

bool ruby_api_find(void)
{
	bool has_all = true;
	ruby_api = (struct ruby_c_api){
		.add_event_hook2 = find("rb_add_event_hook2", &has_all),
		.remove_event_hook = find("rb_remove_event_hook", &has_all),
		.set_end_proc = find("rb_set_end_proc", &has_all),
		.intern = find("rb_intern", &has_all),
		.id2sym = find("rb_id2sym", &has_all),
		.class_inherited_p = find("rb_class_inherited_p", &has_all),
		.data_typed_object_wrap = find("rb_data_typed_object_wrap", &has_all),
		.gc_register_mark_object = find("rb_gc_register_mark_object", &has_all),
		.gc_count = find("rb_gc_count", &has_all),
		.gc_stat = find("rb_gc_stat", &has_all),
		.gc_latest_gc_info = find("rb_gc_latest_gc_info", &has_all),
		.gc_obj_slot_size = dlsym(RTLD_DEFAULT, "rb_gc_obj_slot_size"),
		.ractor_class = find("rb_cRactor", &has_all),
		.version = find("ruby_version", &has_all),
	};
	return has_all;
}

ruby_value ruby_symbol(const char *name)
{
	return ruby_api.id2sym(ruby_api.intern(name));
}
