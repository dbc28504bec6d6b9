#include "convert/cli/agents.h"

#include "common/base/text.h"
#include "convert/read/file.h"

static const struct agent agents[] = {
	{"jvm", "libjitagent.so", "it is built only when configure finds a JDK"},
	{"node", "jitagent.node", "`make install` puts it there"},
};

const struct agent *agent_for(const char *runtime)
{
	for (size_t i = 0; i < ARRAY_SIZE(agents); i++)
		if (text_equal(agents[i].runtime, runtime))
			return &agents[i];
	return NULL;
}

struct error *agent_find(const struct agent *agent, char **path)
{
	/* Relative places come first, so that an installed tree can be moved. */
	static const char *const folders[] = {
		".libs",    "agent/v8/.libs",    "../lib",         "../lib/jitstack",
		"../lib64", "../lib64/jitstack", INSTALLED_LIBDIR, (INSTALLED_LIBDIR "/jitstack")};
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *own_folder = path_folder(program ?: ".");
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		AUTO_FREE char *candidate =
			xformat("%s/%s/%s", *folders[i] == '/' ? "" : own_folder, folders[i], agent->file);
		if ((*path = realpath(candidate, NULL)))
			return NULL;
	}
	return error_with_remedy(
		error_new(agent->file, "found neither beside %s nor in %s", own_folder, INSTALLED_LIBDIR),
		agent->if_missing);
}
