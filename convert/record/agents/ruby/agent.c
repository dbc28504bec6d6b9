/* Ruby has no attach mechanism, so its hook can only be loaded as it starts. One that runs without it is
 * read from outside. */
#include "convert/record/agents/agents.h"
#include "convert/record/attach/traits.h"

static bool is_ruby(const struct target *target)
{
	return target_has_library(target, "libruby*") || target_exports(target, "ruby_api_version");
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
};
