#include "convert/profile/library.h"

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

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
	while (count && !text_after(text, starts[count - 1]))
		count--;
	return count;
}

bool path_is_library(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(path_parts); i++)
		if (strstr(path, path_parts[i]))
			return true;
	return starts_with_any(path, path_starts, ARRAY_SIZE(path_starts));
}

bool frame_is_own(const struct frame_table *table, const struct frame *frame)
{
	const char *file = frame_table_text(table, frame->file),
		   *module = frame_table_text(table, frame->module);
	if (!frame->name || frame->kind == KIND_STUB || frame->kind == KIND_UNKNOWN || path_is_library(file))
		return false;
	if (frame->runtime == RUNTIME_JVM)
		return strchr(frame_name(table, frame), '.') &&
		       !starts_with_any(frame_name(table, frame), java_packages, ARRAY_SIZE(java_packages));
	/* Distributions build with relative paths. */
	if (!runtime_is_managed(frame->runtime))
		return *file == '/' && !strstr(module, "jitagent");
	return *file || frame->runtime == RUNTIME_JIT;
}
