#include "convert/profile/source_search.h"

#include <fts.h>
#include <glob.h>

#include "common/base/text.h"
#include "convert/profile/user_code.h"

/* A library's "lib/index.js" is hardly the user's. */
enum { LIBRARY_PARTS_NEEDED = 3 };

struct wanted {
	uint32_t file; /* a string */
	const char *path;
	uint32_t next_namesake; /* plus 1 */
	unsigned parts_needed, parts_found;
};

struct search {
	struct intern_table names;
	VECTOR(uint32_t) first_by_name; /* plus 1 */
	VECTOR(struct wanted) wanted;
	struct int_map *found;
};

static unsigned count_shared_parts(const char *a, const char *b)
{
	const char *a_at = strchr(a, '\0'), *b_at = strchr(b, '\0');
	for (unsigned parts = 0;; a_at--, b_at--) {
		bool a_starts = a_at == a || a_at[-1] == '/', b_starts = b_at == b || b_at[-1] == '/';
		parts += a_starts && b_starts;
		if (a_at == a || b_at == b || a_at[-1] != b_at[-1])
			return parts;
	}
}

/* A relative path, such as a Java package's, must match whole. */
static unsigned count_needed_parts(const char *path)
{
	if (*path == '/')
		return path_is_library(path) ? LIBRARY_PARTS_NEEDED : 1;
	for (const char *rest; (rest = text_after(path, "./") ?: text_after(path, "../"));)
		path = rest;
	return strchr(path, ':') ? 2 : count_shared_parts(path, path);
}

static void list_wanted(struct search *search, const struct profile *profile)
{
	AUTO_FREE bool *is_listed = xcalloc(intern_count(&profile->strings) + 1, sizeof(bool));
	vector_each (site, &profile->sites) {
		const char *path = profile_text(profile, site->file);
		if (!site->file || is_listed[site->file] || text_after(path, "node:"))
			continue;
		is_listed[site->file] = true;
		uint32_t name = intern_string(&search->names, path_last_part(path));
		uint32_t *first = vector_slot(&search->first_by_name, name);
		vector_push(&search->wanted,
		            (struct wanted){site->file, path, *first, count_needed_parts(path)});
		*first = search->wanted.count;
	}
}

static void settle(struct search *search, struct wanted *wanted, const char *path, unsigned parts)
{
	char *earlier = int_map_get_pointer(search->found, wanted->file);
	if (parts < wanted->parts_needed || parts < wanted->parts_found ||
	    (earlier && text_equal(earlier, path)))
		return;
	int_map_set_pointer(search->found, wanted->file, xstrdup(parts == wanted->parts_found ? "" : path));
	wanted->parts_found = parts;
	free(earlier);
}

/* A file is offered only to those of its namesakes that it resembles most. */
static void offer(struct search *search, const FTSENT *file)
{
	uint32_t name = intern_string(&search->names, file->fts_name);
	uint32_t first = *vector_slot(&search->first_by_name, name);
	AUTO_FREE char *path = first ? realpath(file->fts_path, NULL) : NULL;
	unsigned best = 0;
	for (uint32_t at = path ? first : 0; at; at = search->wanted.items[at - 1].next_namesake)
		best = MAX(best, count_shared_parts(search->wanted.items[at - 1].path, path));
	for (uint32_t at = path ? first : 0; at; at = search->wanted.items[at - 1].next_namesake)
		if (count_shared_parts(search->wanted.items[at - 1].path, path) == best)
			settle(search, &search->wanted.items[at - 1], path, best);
}

void search_source_folders(const struct profile *profile, const struct name_list *folders,
                           struct int_map *found)
{
	struct search search = {.found = found};
	list_wanted(&search, profile);
	vector_each (folder, folders) {
		char *roots[] = {(char *)*folder, NULL};
		FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
		for (FTSENT *file; walk && (file = fts_read(walk));) {
			if (file->fts_info == FTS_D && file->fts_level > 0 && *file->fts_name == '.')
				fts_set(walk, file, FTS_SKIP);
			else if (file->fts_info == FTS_F)
				offer(&search, file);
		}
		if (walk)
			fts_close(walk);
	}
	intern_free(&search.names);
	vector_free(&search.first_by_name);
	vector_free(&search.wanted);
}

static void add_project(struct path_list *projects, const char *folder)
{
	char *real = realpath(folder, NULL);
	if (real)
		path_list_add(projects, real);
}

struct path_list list_projects(const struct input *input)
{
	struct path_list projects = {0};
	add_project(&projects, ".");
	if (input->kind == INPUT_RECORDING) {
		const char *folder = input->session.source->folder;
		AUTO_FREE char *above = xformat("%s/..", folder);
		add_project(&projects, input->session.health.maker == MADE_BY_JITSTACK ? above : folder);
	}
	return projects;
}

static bool is_named_by_package(const char *path)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		text_list_each (extension, presentation_of(id)->packaged_sources)
			if (text_ends_with(path, *extension))
				return true;
	return false;
}

static char *quote_for_glob(const char *text)
{
	CLEANUP(buffer_free) struct buffer quoted = {0};
	for (; *text; text++) {
		if (strchr("*?[\\", *text))
			buffer_put_u8(&quoted, '\\');
		buffer_put_u8(&quoted, *text);
	}
	return xstrdup(buffer_string(&quoted));
}

/* Where build tools keep the directories of packages. */
static const char *const layouts[] = {".", "src", "src/*/*", "*", "*/src/*/*", "*/*/src/*/*"};

static glob_t match_layout(const char *project, const char *layout, const char *path)
{
	AUTO_FREE char *start = quote_for_glob(project), *end = quote_for_glob(path),
		       *pattern = xformat("%s/%s/%s", start, layout, end);
	glob_t matches = {0};
	glob(pattern, GLOB_NOSORT, NULL, &matches);
	return matches;
}

char *find_in_project(const char *project, const char *path)
{
	for (size_t i = 0; i < (is_named_by_package(path) ? ARRAY_SIZE(layouts) : 1); i++) {
		CLEANUP(globfree) glob_t matches = match_layout(project, layouts[i], path);
		if (matches.gl_pathc)
			return matches.gl_pathc == 1 ? realpath(matches.gl_pathv[0], NULL) : NULL;
	}
	return NULL;
}

void list_source_roots(const char *project, struct path_list *roots)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		CLEANUP(globfree) glob_t matches = match_layout(project, layouts[i], ".");
		for (size_t match = 0; match < matches.gl_pathc; match++)
			vector_push(roots, xstrdup(matches.gl_pathv[match]));
	}
}
