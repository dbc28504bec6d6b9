#include "agent/v8/node_api.h"

#include <dlfcn.h>

static void *find(const char *name, bool *all_found)
{
	void *function = dlsym(RTLD_DEFAULT, name);
	*all_found &= function != NULL;
	return function;
}

struct node_api node_api_find(void)
{
	struct node_api api = {.is_complete = true};
	api.create_string = find("napi_create_string_utf8", &api.is_complete);
	api.has_property = find("napi_has_named_property", &api.is_complete);
	api.add_cleanup_hook = find("napi_add_env_cleanup_hook", &api.is_complete);
	api.create_waker = find("napi_create_threadsafe_function", &api.is_complete);
	api.unref_waker = find("napi_unref_threadsafe_function", &api.is_complete);
	api.call_waker = find("napi_call_threadsafe_function", &api.is_complete);
	return api;
}
