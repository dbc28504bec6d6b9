#include "convert/record/agents/agents.h"

#include "common/base/text.h"
#include "common/control/handover.h"
#include "convert/io/file.h"
#include "convert/record/attach/injectors.h"

const struct agent agents[] = {
	{"jvm", "java", "libjitagent.so", "install a JDK, then run configure and make again",
         JVM_AGENT_VARIABLE, is_jvm, inject_into_jvm},
	{"node", "node", "jitagent.node", "`make install` puts it there", NODE_AGENT_VARIABLE, is_node,
         inject_into_node},
	{"ruby", "ruby", "jitagent.so", "`make install` puts it there", RUBY_AGENT_VARIABLE, is_ruby,
         inject_into_ruby},
	{0},
};

const struct agent *agent_for(const char *runtime)
{
	for (const struct agent *agent = agents; agent->runtime; agent++)
		if (text_equal(agent->runtime, runtime))
			return agent;
	return NULL;
}

const struct agent *agent_for_process(const struct target *target)
{
	for (const struct agent *agent = agents; agent->runtime; agent++)
		if (agent->recognises(target))
			return agent;
	return NULL;
}

struct error *find_own_file(const char *name, const char *if_missing, char **path)
{
	/* Relative places come first, so that an installed tree can be moved. */
	static const char *const folders[] = {".libs",
	                                      ".libs/jitstack",
	                                      "agent/v8/.libs",
	                                      "agent/ruby/.libs",
	                                      LIBDIR_FROM_BINDIR,
	                                      (LIBDIR_FROM_BINDIR "/jitstack"),
	                                      "../lib",
	                                      "../lib/jitstack",
	                                      INSTALLED_LIBDIR,
	                                      (INSTALLED_LIBDIR "/jitstack")};
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *own_folder = path_folder(program ?: ".");
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		AUTO_FREE char *candidate =
			xformat("%s/%s/%s", *folders[i] == '/' ? "" : own_folder, folders[i], name);
		if ((*path = realpath(candidate, NULL)))
			return NULL;
	}
	return error_with_remedy(
		error_new(name, "found neither beside %s nor in %s", own_folder, INSTALLED_LIBDIR),
		if_missing);
}

struct error *agent_find(const struct agent *agent, char **path)
{
	return find_own_file(agent->file, agent->if_missing, path);
}

struct error *preload_find(char **path)
{
	struct error *error = find_own_file(PRELOAD_FILE, "`make install` puts it there", path);
	if (error || !strpbrk(*path, ":;$"))
		return error;
	error = error_with_remedy(
		error_new(*path,
	                  "the dynamic loader takes no path with a colon, a semicolon or a dollar sign"),
		"move jitstack");
	free(*path);
	*path = NULL;
	return error;
}
