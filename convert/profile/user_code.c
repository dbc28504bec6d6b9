#include "convert/profile/user_code.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/source_search.h"
#include "convert/profile/user_classes.h"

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

/* An application may itself be installed where libraries are. Then only the path below its directory tells.
 */
static const char *path_in_project(const char *path, const struct path_list *projects)
{
	vector_each (project, projects) {
		const char *rest = text_after(path, *project);
		if (rest && *rest == '/' && path_is_library(*project))
			return rest;
	}
	return path;
}

static bool has_own_file(const struct profile *profile, const struct site *site,
                         const struct path_list *projects)
{
	const struct function *function = &profile->functions.items[site->function];
	const char *file = profile_text(profile, site->file);
	if (function->is_library || path_is_library(path_in_project(file, projects)))
		return false;
	/* Distributions build with relative paths, so only an absolute path can be the user's. */
	if (!runtime_is_managed(function->runtime))
		return *file == '/' && !is_runtime_module(profile_text(profile, function->module));
	return *file || function->runtime == RUNTIME_JIT;
}

/* Each of these two returns the rule, for the caller to free. */
static char *settle_by_patterns(struct profile *profile)
{
	const struct patterns *patterns = &profile->own->patterns;
	vector_each (site, &profile->sites) {
		const struct function *function = &profile->functions.items[site->function];
		site->is_own = patterns_match(patterns, profile_text(profile, function->name)) ||
		               patterns_match(patterns, profile_text(profile, site->file));
	}
	return xstrdup("Your code is what --own matches.");
}

static char *settle_by_evidence(struct profile *profile, const struct path_list *projects)
{
	AUTO_FREE bool *is_in_own_class = xcalloc(profile->functions.count + 1, sizeof(bool));
	AUTO_FREE char *classes = find_user_classes(profile, projects, is_in_own_class);
	bool has_own[RUNTIME_COUNT] = {0};
	vector_each (site, &profile->sites) {
		const struct function *function = &profile->functions.items[site->function];
		site->is_own = function->name && site->kind != KIND_STUB && site->kind != KIND_UNKNOWN &&
		               (presentation_of(function->runtime)->has_packages
		                        ? is_in_own_class[site->function]
		                        : has_own_file(profile, site, projects));
		has_own[function->runtime] |= site->is_own;
	}
	CLEANUP(buffer_free) struct buffer parts = {0};
	for (enum runtime_id id = RUNTIME_COUNT; id-- > 0;) {
		const char *part =
			presentation_of(id)->has_packages ? classes : presentation_of(id)->libraries.the_rest;
		if (has_own[id] && part) {
			buffer_put_text(&parts, parts.size ? "; " : "");
			buffer_put_text(&parts, part);
		}
	}
	if (!parts.size)
		return xstrdup("None of this code counts as yours. --own PATTERN changes that.");
	return xformat("Your code is %s. --own PATTERN changes that.", buffer_string(&parts));
}

void user_code_settle(struct profile *profile, const struct input *input)
{
	CLEANUP(path_list_free) struct path_list projects = list_projects(input);
	free(profile->own_rule);
	profile->own_rule = profile->own && profile->own->patterns.count
	                            ? settle_by_patterns(profile)
	                            : settle_by_evidence(profile, &projects);
}
