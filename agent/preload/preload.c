#include "agent/preload/preload.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/core/linking/loaded_file.h"
#include "common/control/environment.h"
#include "common/control/musl.h"
#include "common/control/note.h"

extern const struct agent_loader jvm_loader, node_loader, ruby_loader, python_loader;
static const struct agent_loader *const loaders[] = {&jvm_loader, &node_loader, &ruby_loader, &python_loader,
                                                     NULL};

static char *(*next_getenv)(const char *name);

/* The first file is the program. */
static int asks_for_musl(struct dl_phdr_info *file, size_t size, void *answer)
{
	const Elf64_Phdr *loader = loaded_file_segment(file, PT_INTERP);
	*(bool *)answer = loader && strstr((const char *)(file->dlpi_addr + loader->p_vaddr), MUSL_LOADER);
	return true;
}

static bool is_musl(void)
{
	bool answer = false;
	dl_iterate_phdr(asks_for_musl, &answer);
	return answer;
}

/* musl's loader would accept glibc's agent, wherever it finds all of the imports. */
const char *agent_path(const char *variable)
{
	char name[strlen(variable) + sizeof(MUSL_VARIABLE_SUFFIX)];
	stpcpy(stpcpy(name, variable), is_musl() ? MUSL_VARIABLE_SUFFIX : "");
	return environment_value(environ, name);
}

void *agent_entry(const char *variable, const char *name)
{
	const char *path = agent_path(variable), *failure = NULL;
	if (!path && environment_value(environ, variable))
		note_of_self("it has no agent, since its C library is musl: " MUSL_REMEDY);
	void *library = path ? open_library(path, &failure) : NULL;
	if (failure)
		note_of_self("it has no agent, since that cannot be loaded: ", failure);
	return library ? find_symbol(library, name) : NULL;
}

/* Other libraries may call this before our constructor has run. */
EXPORT char *getenv(const char *name)
{
	int saved_errno = errno;
	for (const struct agent_loader *const *loader = loaders; *loader; loader++)
		if ((*loader)->startup_variable && text_equal(name, (*loader)->startup_variable))
			(*loader)->may_be_starting();
	errno = saved_errno;
	return next_getenv ? next_getenv(name) : (char *)environment_value(environ, name);
}

__attribute__((constructor)) static void prepare(void)
{
	int saved_errno = errno;
	next_getenv = next_function("getenv");
	exec_prepare();
	for (const struct agent_loader *const *loader = loaders; *loader; loader++)
		if ((*loader)->prepare)
			(*loader)->prepare();
	errno = saved_errno;
}
