#include "agent/preload/preload.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/control/environment.h"
#include "common/control/note.h"

static char *(*next_getenv)(const char *name);

void *agent_entry(const char *variable, const char *name)
{
	const char *path = environment_value(environ, variable), *failure = NULL;
	void *library = path ? open_library(path, &failure) : NULL;
	if (failure)
		note_of_self("it has no agent, since that cannot be loaded: ", failure);
	return library ? find_symbol(library, name) : NULL;
}

/* Node and Ruby each read one of these variables once they are set up, and before they run any of the
 * program's code, whatever their options are. Other libraries may call this before our constructor. */
EXPORT char *getenv(const char *name)
{
	int saved_errno = errno;
	if (text_equal(name, "NODE_CHANNEL_FD"))
		node_may_be_starting();
	else if (text_equal(name, "RUBYLIB"))
		ruby_may_be_starting();
	errno = saved_errno;
	return next_getenv ? next_getenv(name) : (char *)environment_value(environ, name);
}

__attribute__((constructor)) static void prepare(void)
{
	int saved_errno = errno;
	next_getenv = next_function("getenv");
	exec_prepare();
	jvm_prepare();
	node_prepare();
	errno = saved_errno;
}
