#include "convert/record/agents.h"

#include "common/base/text.h"
#include "convert/read/file.h"
#include "convert/record/attach/injectors.h"

/* The JVM knows quotes of either kind in this variable, and no escapes. */
static void bring_into_jvms(const char *path, variable_prepender *prepend)
{
	const char *quote = !path[strcspn(path, " \t\n'\"")] ? "" : strchr(path, '"') ? "'" : "\"";
	AUTO_FREE char *option = xformat("-agentpath:%s%s%s", quote, path, quote);
	prepend("JAVA_TOOL_OPTIONS", option, ' ');
}

static void bring_into_nodes(const char *path, variable_prepender *prepend)
{
	CLEANUP(buffer_free) struct buffer option = {0};
	buffer_put_text(&option, "--require \"");
	for (; *path; path++) {
		buffer_put_text(&option, *path == '"' || *path == '\\' ? "\\" : "");
		buffer_put_u8(&option, *path);
	}
	buffer_put_u8(&option, '"');
	prepend("NODE_OPTIONS", buffer_string(&option), ' ');
}

/* RUBYOPT knows no quotes, so a path with blanks goes by the load path. */
static void bring_into_rubies(const char *path, variable_prepender *prepend)
{
	bool has_blanks = path[strcspn(path, " \t\n")];
	AUTO_FREE char *option = xformat("-r%s", has_blanks ? path_last_part(path) : path),
		       *folder = path_folder(path);
	if (has_blanks)
		prepend("RUBYLIB", folder, ':');
	prepend("RUBYOPT", option, ' ');
}

const struct agent agents[] = {
	{"jvm", "java", "libjitagent.so", "install a JDK, then run configure and make again", bring_into_jvms,
         is_jvm, inject_into_jvm},
	{"node", "node", "jitagent.node", "`make install` puts it there", bring_into_nodes, is_node,
         inject_into_node},
	{"ruby", "ruby", "jitagent.so", "`make install` puts it there", bring_into_rubies, is_ruby,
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
