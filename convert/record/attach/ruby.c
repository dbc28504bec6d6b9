/* Ruby has no way in from outside. */
#include "convert/record/attach/injectors.h"

bool is_ruby(const struct target *target)
{
	AUTO_FREE char *library = target_find_library(target, "libruby*");
	return library || target_exports(target, "ruby_api_version");
}

struct error *inject_into_ruby(const struct target *target, const char *library)
{
	return error_with_remedy(
		error_new(NULL,
	                  "Ruby cannot load its hook while it runs, so its stacks have native frames alone"),
		"for Ruby's frames, start it with JITAGENT_OPTIONS=paused RUBYOPT=\"-r$(jitstack path ruby)\"");
}
