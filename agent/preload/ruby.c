/* Starts the hook in CRuby, which reads RUBYLIB before it loads RubyGems or anything that -r names. Other
 * Rubies lack the functions that are looked for here. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "agent/preload/preload.h"
#include "common/control/handover.h"

static void may_be_starting(void)
{
	static atomic_bool has_started;
	if (has_started || !find_symbol(RTLD_DEFAULT, "rb_iseq_eval_main"))
		return;
	/* A program that embeds Ruby may read the variable before there is a VM. */
	int (*is_on_ruby_thread)(void) = find_symbol(RTLD_DEFAULT, "ruby_native_thread_p");
	if (!is_on_ruby_thread || !is_on_ruby_thread() || atomic_exchange(&has_started, true))
		return;
	void (*start)(void) = agent_entry(AGENT_VARIABLE("RUBY"), "Init_jitagent");
	if (start)
		start();
}

const struct agent_loader ruby_loader = {.startup_variable = "RUBYLIB", .may_be_starting = may_be_starting};
