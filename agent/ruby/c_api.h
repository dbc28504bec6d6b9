/* The functions of Ruby's C API that sampling allocations takes, found by name. Unless it says otherwise,
 * each is for a thread that has the GVL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t ruby_value;

enum { RUBY_EVENT_NEW_OBJECT = 0x100000, RUBY_EVENT_FREED_OBJECT = 0x200000 };
enum { RUBY_HOOK_IS_SAFE = 1, RUBY_HOOK_TAKES_RAW_ARGUMENT = 4 };

/* The start of rb_trace_arg_t. */
struct ruby_trace_argument {
	uint32_t event;
	uintptr_t context, frame, self, id, called_id, class;
	ruby_value object;
};

typedef void ruby_event_hook(ruby_value data, const struct ruby_trace_argument *argument);

/* rb_data_type_t. */
struct ruby_data_type {
	const char *name;
	void (*mark)(void *), (*free)(void *);
	size_t (*size)(const void *);
	void (*compact)(void *);
	uintptr_t rest[4];
};

struct ruby_c_api {
	void (*add_event_hook2)(ruby_event_hook *hook, uint32_t events, ruby_value data, int flags);
	int (*remove_event_hook)(ruby_event_hook *hook);
	void (*set_end_proc)(void (*run)(ruby_value data), ruby_value data);
	uintptr_t (*intern)(const char *name);
	ruby_value (*id2sym)(uintptr_t id);
	ruby_value (*class_inherited_p)(ruby_value class, ruby_value ancestor);
	ruby_value (*data_typed_object_wrap)(ruby_value class, void *data, const struct ruby_data_type *type);
	void (*gc_register_mark_object)(ruby_value object);
	size_t (*gc_count)(void); /* any thread may call it */
	size_t (*gc_stat)(ruby_value key);
	ruby_value (*gc_latest_gc_info)(ruby_value key);
	size_t (*gc_obj_slot_size)(ruby_value object); /* NULL in 3.1, whose slots have one size */
	const ruby_value *ractor_class;
	const char *version;
};

extern struct ruby_c_api ruby_api;

/* False if one is missing. */
bool ruby_api_find(void);
ruby_value ruby_symbol(const char *name);
