#include "agent/preload/jvm_start.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/preload/preload.h"
#include "common/base/alloc.h"
#include "common/control/environment.h"
#include "common/control/handover.h"
#include "common/control/note.h"

enum { JNI_VERSION_1_2 = 0x10002 };

/* With these the JVM writes an archive of classes, and runs no program. */
static const char *const only_archiving[] = {"-Xshare:dump", "-XX:+DumpSharedSpaces", "-XX:AOTMode=create"};
/* HotSpot exits if it has -agentpath and may write an archive, but has nothing against an agent that comes
 * once it is up. The last two name files of further options. */
static const char *const maybe_archiving[] = {"-XX:ArchiveClassesAtExit",
                                              "-XX:+AutoCreateSharedArchive",
                                              "-XX:+RecordDynamicDumpInfo",
                                              "-XX:+DynamicDumpSharedSpaces",
                                              "-XX:AOTMode=record",
                                              "-XX:AOTConfiguration",
                                              "-XX:AOTCacheOutput",
                                              "-XX:VMOptionsFile",
                                              "-XX:Flags"};

/* The launcher has put @argfiles and JDK_JAVA_OPTIONS into the arguments, and the JVM adds two variables. */
static const char *find_option(const struct jvm_arguments *arguments, const char *const *options,
                               size_t count)
{
	const char *first = environment_value(environ, "JAVA_TOOL_OPTIONS") ?: "",
		   *last = environment_value(environ, "_JAVA_OPTIONS") ?: "";
	for (; count; count--, options++) {
		if (strstr(first, *options) || strstr(last, *options))
			return *options;
		for (int32_t i = 0; i < arguments->count; i++)
			if (text_after(arguments->options[i].text, *options))
				return *options;
	}
	return NULL;
}

/* `jlink --add-options` stores options in the image of modules, two folders above libjvm.so. */
static bool image_has_options(const char *libjvm)
{
	char path[PATH_MAX];
	size_t length = path_last_part(libjvm) - libjvm;
	if (length + sizeof("../libjimage.so") > sizeof(path))
		return false;
	char *name = mempcpy(path, libjvm, length);
	stpcpy(name, "../libjimage.so");
	void *library = access(path, R_OK) ? NULL : open_library(path, NULL);
	if (!library)
		return false;
	void *(*open_image)(const char *, int32_t *) = find_symbol(library, "JIMAGE_Open");
	int64_t (*find)(void *, const char *, const char *, const char *, int64_t *) =
		find_symbol(library, "JIMAGE_FindResource");
	void (*close_image)(void *) = find_symbol(library, "JIMAGE_Close");
	stpcpy(name, "../modules");
	void *image = open_image && find && close_image ? open_image(path, &(int32_t){0}) : NULL;
	if (!image)
		return false;
	bool has_options = find(image, "java.base", "9.0", "jdk/internal/vm/options", &(int64_t){0});
	close_image(image);
	return has_options;
}

/* Why -agentpath might end this JVM, or NULL. */
static const char *reason_to_wait(const struct jvm_arguments *arguments, const char *libjvm,
                                  const char *agent)
{
	return find_option(arguments, maybe_archiving, ARRAY_SIZE(maybe_archiving))
	               ?: strchr(agent, '=')  ? "the = in the agent's path"
	          : image_has_options(libjvm) ? "the options in its image"
	                                      : NULL;
}

/* Ours goes first, so that it sees all code. */
static int32_t create_with_option(jvm_creator *create, void **vm, void **jni,
                                  const struct jvm_arguments *arguments, const char *agent)
{
	char text[sizeof("-agentpath:") + strlen(agent)];
	stpcpy(stpcpy(text, "-agentpath:"), agent);
	struct jvm_arguments longer = *arguments;
	AUTO_FREE struct jvm_option *options = calloc(arguments->count + 1, sizeof(*options));
	if (options) {
		options[0].text = text;
		for (int32_t i = 0; i < arguments->count; i++)
			options[i + 1] = arguments->options[i];
		longer.options = options;
		longer.count++;
	}
	return create(vm, jni, &longer);
}

int32_t jvm_start_with_agent(jvm_creator *create, void **vm, void **jni, struct jvm_arguments *arguments)
{
	struct dl_phdr_info libjvm;
	if (!arguments || arguments->version < JNI_VERSION_1_2 ||
	    !loaded_file_find(&libjvm, (uintptr_t)create))
		return create(vm, jni, arguments);
	const char *obstacle = strstr(libjvm.dlpi_name, "/minimal/libjvm")
	                               ? "-minimal"
	                               : find_option(arguments, only_archiving, ARRAY_SIZE(only_archiving));
	if (obstacle) {
		note_of_self("it has no agent, since a JVM takes none with ", obstacle);
		return create(vm, jni, arguments);
	}
	int32_t (*attach)(void *, char *, void *) = agent_entry(AGENT_VARIABLE("JVM"), "Agent_OnAttach");
	if (!attach)
		return create(vm, jni, arguments);
	const char *agent = agent_path(AGENT_VARIABLE("JVM")),
		   *reason = reason_to_wait(arguments, libjvm.dlpi_name, agent);
	if (!reason)
		return create_with_option(create, vm, jni, arguments, agent);
	int32_t result = create(vm, jni, arguments);
	if (!result) {
		attach(*vm, NULL, NULL);
		note_of_self("its agent was loaded only once the JVM was up, because of ", reason);
	}
	return result;
}
