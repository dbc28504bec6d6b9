/* Ruby has no way in from outside. */
#include "convert/record/attach/injectors.h"
#include "convert/record/attach/traits.h"

bool is_ruby(const struct target *target)
{
	return target_has_library(target, "libruby*") || target_exports(target, "ruby_api_version");
}

struct error *inject_into_ruby(const struct target *target, const char *library)
{
	return error_with_remedy(
		error_new(NULL,
	                  "Ruby cannot load its hook while it runs, so its stacks have native frames alone"),
		"for Ruby's frames, start it with JITAGENT_OPTIONS=paused RUBYOPT=\"-r$(jitstack path ruby)\"");
}
