#include "convert/profile/user_classes.h"

#include <unistd.h>

#include "common/base/text.h"
#include "convert/io/text_stream.h"
#include "convert/profile/source_search.h"

enum { GROUPS_NAMED = 3 };

/* From the weakest to the strongest. */
enum evidence {
	NO_EVIDENCE,
	IN_LAUNCHERS_ARCHIVE,
	BESIDE_MAIN,
	IN_DIRECTORY,
	SOURCE_IS_HERE,
	IN_APPLICATION
};

static const char *const reasons[] = {
	[IN_LAUNCHERS_ARCHIVE] = "in the main archive",     [BESIDE_MAIN] = "beside the main class",
	[IN_DIRECTORY] = "loaded from a directory",         [SOURCE_IS_HERE] = "its source is here",
	[IN_APPLICATION] = "the application's own classes",
};

/* The packages of one organisation. */
struct group {
	enum evidence evidence;
	bool is_searched;
	VECTOR(const char *) source_roots; /* those that have its directory */
};

/* A method that may be the user's. */
struct candidate {
	uint32_t function, group;
	bool is_well_known;
	enum evidence evidence;
};

struct inquiry {
	const struct profile *profile;
	const struct path_list *projects;
	struct path_list source_roots;    /* of those, once a group has been searched for */
	struct int_map in_source_folders; /* as search_source_folders sets it */
	struct intern_table group_names;
	VECTOR(struct group) groups; /* by name; the unnamed package's is 0 */
	VECTOR(struct candidate) methods;
};

static const struct library_names *libraries_of(const struct function *function)
{
	return &presentation_of(function->runtime)->libraries;
}

static bool starts_with_domain(const char *package)
{
	return text_list_matches(
		TEXT_LIST("??.*", "com.*", "org.*", "net.*", "edu.*", "gov.*", "dev.*", "info.*"), package);
}

/* Such as "com.shop", "io.github.someone" or "shop". The caller frees it. */
static char *group_of_package(const char *package)
{
	text_list shared_domains = TEXT_LIST("github.*", "gitlab.*", "bitbucket.*", "sourceforge.*", "sf.*",
	                                     "co.*", "com.*", "org.*", "ac.*", "gov.*");
	const char *end = strchrnul(package, '.');
	if (starts_with_domain(package)) {
		bool is_shared = text_list_matches(shared_domains, end + 1);
		end = strchrnul(end + 1, '.');
		end = is_shared ? strchrnul(end + 1, '.') : end;
	}
	return xmemdup(package, end - package);
}

/* A generated class may have dots after a "$", and --split adds a place after a blank. */
static char *group_of_method(const char *name)
{
	AUTO_FREE char *package = xmemdup(name, strcspn(name, " "));
	char *method = strrchr(package, '.');
	*(method ?: package) = '\0';
	*strchrnul(package, '$') = '\0';
	*(strrchr(package, '.') ?: package) = '\0';
	return group_of_package(package);
}

static bool is_well_known(const struct library_names *libraries, const char *name)
{
	return (text_list_has_prefix_of(libraries->packages, name) &&
	        !text_list_has_prefix_of(libraries->generated_packages, name)) ||
	       text_list_matches(libraries->relocated_packages, name);
}

static void search_for_group(struct inquiry *inquiry, uint32_t index)
{
	struct group *group = &inquiry->groups.items[index];
	AUTO_FREE char *directory = xstrdup(intern_text(&inquiry->group_names, index));
	for (char *dot = directory; (dot = strchr(dot, '.'));)
		*dot = '/';
	if (!inquiry->source_roots.count)
		vector_each (project, inquiry->projects)
			list_source_roots(*project, &inquiry->source_roots);
	vector_each (root, &inquiry->source_roots) {
		AUTO_FREE char *path = xformat("%s/%s", *root, directory);
		if (!access(path, F_OK))
			vector_push(&group->source_roots, *root);
	}
	group->is_searched = true;
}

static bool has_source_here(struct inquiry *inquiry, const struct candidate *method)
{
	uint32_t file = inquiry->profile->functions.items[method->function].file;
	struct group *group = &inquiry->groups.items[method->group];
	if (!file || int_map_get(&inquiry->in_source_folders, file))
		return file;
	if (!group->is_searched)
		search_for_group(inquiry, method->group);
	vector_each (root, &group->source_roots) {
		AUTO_FREE char *path = xformat("%s/%s", *root, profile_text(inquiry->profile, file));
		if (is_regular_file(path))
			return true;
	}
	return false;
}

/* The main archive may have libraries shaded into it, and its main class may be a framework's launcher. */
static enum evidence weigh_main_archive(const struct inquiry *inquiry, const struct candidate *method)
{
	const struct function *function = &inquiry->profile->functions.items[method->function];
	const char *package = profile_text(inquiry->profile, function->main_package),
		   *group = intern_text(&inquiry->group_names, method->group);
	AUTO_FREE char *main_group = group_of_package(package), *prefix = xformat("%s.", package);
	if (is_well_known(libraries_of(function), prefix))
		return IN_LAUNCHERS_ARCHIVE;
	bool is_beside =
		starts_with_domain(package) ? text_equal(group, main_group) : !starts_with_domain(group);
	return is_beside ? BESIDE_MAIN : NO_EVIDENCE;
}

static enum evidence weigh_method(struct inquiry *inquiry, const struct candidate *method)
{
	const struct function *function = &inquiry->profile->functions.items[method->function];
	const struct library_names *libraries = libraries_of(function);
	const char *origin = profile_text(inquiry->profile, function->origin);
	bool is_in_directory = *origin == '/' && !text_list_matches(libraries->archives, origin);
	if (text_list_matches(libraries->application_origins, origin))
		return IN_APPLICATION;
	/* People keep the source of well-known libraries around to read it, but only their developers build
	 * it. */
	if ((!method->is_well_known || is_in_directory) && has_source_here(inquiry, method))
		return SOURCE_IS_HERE;
	if (method->is_well_known)
		return NO_EVIDENCE;
	if (is_in_directory)
		return IN_DIRECTORY;
	return function->is_main ? weigh_main_archive(inquiry, method) : NO_EVIDENCE;
}

static void list_methods(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->profile;
	vector_each (function, &profile->functions) {
		const char *name = profile_text(profile, function->name);
		if (!presentation_of(function->runtime)->has_packages || !strchr(name, '.'))
			continue;
		AUTO_FREE char *group = group_of_method(name);
		struct candidate method = {function - profile->functions.items,
		                           intern_string(&inquiry->group_names, group),
		                           is_well_known(libraries_of(function), name)};
		vector_slot(&inquiry->groups, method.group);
		method.evidence = weigh_method(inquiry, &method);
		vector_push(&inquiry->methods, method);
	}
}

/* Returns the strongest evidence. The main class of a web application's process is the server's. */
static enum evidence weigh_groups(struct inquiry *inquiry)
{
	enum evidence strongest = NO_EVIDENCE;
	vector_each (method, &inquiry->methods)
		strongest = MAX(strongest, method->evidence);
	enum evidence needed = strongest == IN_APPLICATION ? IN_DIRECTORY : MIN(strongest, BESIDE_MAIN);
	vector_each (method, &inquiry->methods) {
		struct group *group = &inquiry->groups.items[method->group];
		method->evidence = method->evidence >= needed ? method->evidence : NO_EVIDENCE;
		group->evidence = MAX(group->evidence, method->evidence);
	}
	return strongest;
}

static char *describe_groups(const struct inquiry *inquiry)
{
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	size_t count = 0;
	for (enum evidence evidence = IN_APPLICATION; evidence != NO_EVIDENCE; evidence--) {
		size_t before = count;
		vector_each (group, &inquiry->groups) {
			const char *name = intern_text(&inquiry->group_names, group - inquiry->groups.items);
			if (group->evidence == evidence && count++ < GROUPS_NAMED)
				fprintf(out, "%s%s%s", count > 1 ? ", " : "", name,
				        *name ? ".*" : "the unnamed package");
		}
		if (count > before && before < GROUPS_NAMED)
			fprintf(out, " (%s)", reasons[evidence]);
	}
	if (count > GROUPS_NAMED)
		fprintf(out, " and %zu more", count - GROUPS_NAMED);
	return text_stream_close(&text);
}

static void inquiry_free(struct inquiry *inquiry)
{
	vector_each (group, &inquiry->groups)
		vector_free(&group->source_roots);
	path_list_free(&inquiry->source_roots);
	vector_free(&inquiry->groups);
	vector_free(&inquiry->methods);
	intern_free(&inquiry->group_names);
	int_map_free_pointers(&inquiry->in_source_folders, free);
}

char *find_user_classes(const struct profile *profile, const struct path_list *projects, bool *is_own)
{
	CLEANUP(inquiry_free) struct inquiry inquiry = {profile, projects};
	if (profile->own && profile->own->source_folders.count)
		search_source_folders(profile, &profile->own->source_folders, &inquiry.in_source_folders);
	list_methods(&inquiry);
	bool has_evidence = weigh_groups(&inquiry), has_any = false;
	vector_each (method, &inquiry.methods) {
		bool is_vouched_for = !has_evidence || inquiry.groups.items[method->group].evidence;
		has_any |= is_own[method->function] =
			method->evidence || (is_vouched_for && !method->is_well_known);
	}
	if (!has_any)
		return NULL;
	return has_evidence ? describe_groups(&inquiry)
	                    : xstrdup("all classes but those of well-known libraries");
}
