/* Ruby has no attach mechanism, so its hook can only be loaded as it starts. */
#include "convert/record/agents/agents.h"
#include "convert/record/attach/traits.h"

static bool is_ruby(const struct target *target)
{
	return target_has_library(target, "libruby*") || target_exports(target, "ruby_api_version");
}

static struct error *inject(const struct target *target, const char *library)
{
	return error_with_remedy(
		error_new(NULL,
	                  "Ruby cannot load its hook while it runs, so its stacks have native frames alone"),
		"for Ruby's frames, start it with JITAGENT_OPTIONS=paused RUBYOPT=\"-r$(jitstack path ruby)\"");
}

const struct agent ruby_agent = {
	.runtime = "ruby",
	.program = "ruby",
	.example = "ruby -r \"$(jitstack path ruby)\" app.rb",
	.file = "jitagent.so",
	.build_folder = "agent/ruby/.libs",
	.if_missing = INSTALL_REMEDY,
	.variable = AGENT_VARIABLE("RUBY"),
	.recognises = is_ruby,
	.inject = inject,
};
