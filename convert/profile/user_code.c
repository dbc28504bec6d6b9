#include "convert/profile/user_code.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/symbol/presentation.h"

bool path_is_library(const char *path)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++) {
		const struct library_names *libraries = &presentation_of(id)->libraries;
		if (text_list_has_prefix_of(libraries->path_prefixes, path))
			return true;
		text_list_each (part, libraries->path_parts)
			if (strstr(path, *part))
				return true;
	}
	return false;
}

/* Runtimes and agents may come with debug information that has their builders' absolute paths. A version or
 * an extension may follow a module's name, as in "python3.12", but no more letters. */
static bool is_runtime_module(const char *module)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++) {
		text_list_each (name, presentation_of(id)->libraries.modules) {
			const char *rest = text_after(module, *name);
			if (rest && strchr(".-0123456789", *rest))
				return true;
		}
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
	const struct presentation *presentation = presentation_of(frame->runtime);
	if (presentation->has_packages)
		return strchr(frame_name(table, frame), '.') &&
		       !text_list_has_prefix_of(presentation->libraries.packages, frame_name(table, frame));
	/* Distributions build with relative paths, so only an absolute path can be the user's. */
	if (!runtime_is_managed(frame->runtime))
		return *file == '/' && !is_runtime_module(module);
	return *file || frame->runtime == RUNTIME_JIT;
}

void user_code_settle(struct profile *profile)
{
	free(profile->own_rule);
	profile->own_rule =
		xstrdup(profile->own && profile->own->count
	                        ? "Your code is what --own matches."
	                        : "Your code is all but known libraries; --own PATTERN changes that.");
}
