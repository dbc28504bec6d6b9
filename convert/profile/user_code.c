#include "convert/profile/user_code.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"

static const char *const java_packages[] = {
	"java.",
	"javax.",
	"jdk.",
	"sun.",
	"com.sun.",
	"jakarta.",
	"kotlin.",
	"kotlinx.",
	"scala.",
	"groovy.",
	"clojure.",
	"org.apache.",
	"org.eclipse.",
	"org.hibernate.",
	"org.junit.",
	"org.slf4j.",
	"org.springframework.",
	"org.codehaus.",
	"org.jetbrains.",
	"com.fasterxml.",
	"com.google.",
	"ch.qos.",
	"io.netty.",
	"io.grpc.",
};
static const char *const path_starts[] = {"node:",         "<internal:",  "/usr/lib",
                                          "/usr/include/", "/usr/share/", "/rustc/"};
static const char *const path_parts[] = {"/node_modules/",  "/gems/",   "/lib/ruby/",   "/lib/python",
                                         "/site-packages/", "/.cargo/", "/share/julia/"};

/* The runtimes and the agents, which may come with their builders' debug information. */
static const char *const runtime_modules[] = {
	"node",     "libnode",     "libv8",           "libuv",  "java",      "libjava", "libjli",
	"libjvm",   "ruby",        "libruby",         "python", "libpython", "julia",   "libjulia",
	"jitagent", "libjitagent", "jitstack-preload"};

bool path_is_library(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(path_parts); i++)
		if (strstr(path, path_parts[i]))
			return true;
	return text_starts_with_any(path, path_starts, ARRAY_SIZE(path_starts));
}

/* A version or an extension may follow the name, as in "ruby3.4", but no more letters. */
static bool is_runtime_module(const char *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtime_modules); i++) {
		const char *rest = text_after(module, runtime_modules[i]);
		if (rest && strchr(".-0123456789", *rest))
			return true;
	}
	return false;
}

bool frame_is_own(const struct frame_table *table, const struct frame *frame)
{
	const char *file = frame_table_text(table, frame->file),
		   *module = frame_table_text(table, frame->module);
	if (!frame->name || frame->kind == KIND_STUB || frame->kind == KIND_UNKNOWN || frame->is_library ||
	    path_is_library(file))
		return false;
	if (frame->runtime == RUNTIME_JVM)
		return strchr(frame_name(table, frame), '.') &&
		       !text_starts_with_any(frame_name(table, frame), java_packages,
		                             ARRAY_SIZE(java_packages));
	/* Distributions build with relative paths. */
	if (!runtime_is_managed(frame->runtime))
		return *file == '/' && !is_runtime_module(module);
	return *file || frame->runtime == RUNTIME_JIT;
}
