#include "convert/record/agents/agents.h"

#include "common/base/text.h"
#include "common/control/musl.h"
#include "convert/io/file.h"

extern const struct agent jvm_agent, node_agent, ruby_agent, python_agent;
const struct agent *const agents[] = {&jvm_agent, &node_agent, &ruby_agent, &python_agent, NULL};

const struct agent *agent_for(const char *runtime)
{
	const struct agent *const *agent = agents;
	while (*agent && !text_equal((*agent)->runtime, runtime))
		agent++;
	return *agent;
}

const struct agent *agent_for_process(const struct target *target)
{
	const struct agent *const *agent = agents;
	while (*agent && !(*agent)->recognises(target))
		agent++;
	return *agent;
}

static struct error *find_file(const char *name, const char *build_folder, const char *if_missing,
                               char **path)
{
	/* Relative places come first, so that an installed tree can be moved. */
	const char *const folders[] = {build_folder ?: ".libs",
	                               ".libs/jitstack",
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

struct error *find_own_file(const char *name, char **path)
{
	return find_file(name, NULL, INSTALL_REMEDY, path);
}

struct error *agent_find(const struct agent *agent, char **path)
{
	return find_file(agent->file, agent->build_folder, agent->if_missing, path);
}

struct error *agent_find_for_musl(const struct agent *agent, char **path)
{
	AUTO_FREE char *name = xformat(MUSL_AGENTS_FOLDER "/%s", agent->file);
	return find_file(name, NULL, MUSL_REMEDY, path);
}

struct error *preload_find(char **path)
{
	struct error *error = find_own_file(PRELOAD_FILE, path);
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
