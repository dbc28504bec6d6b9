#include "convert/analysis/sources.h"

#include <fcntl.h>

#include "common/base/text.h"
#include "convert/analysis/source_check.h"
#include "convert/profile/source_search.h"

/* Without a journal that says more, the time is that of the recording's end. */
static uint64_t find_earliest_start(const struct input *input)
{
	uint64_t earliest = UINT64_MAX;
	vector_each (opened, &input->session.resolver.space.files.sources)
		if (opened->source)
			earliest =
				MIN(earliest, vm_fact(opened->source->description, JOURNAL_FACT_PROCESS_START)
			                              ?: UINT64_MAX);
	return earliest < UINT64_MAX ? earliest : file_times(&(struct file){.fd = input->fd}).written;
}

void sources_init(struct sources *sources, const struct source_options *options,
                  const struct profile *profile, const struct input *input)
{
	*sources = (struct sources){options, profile, input};
	if (options->is_off)
		return;
	search_source_folders(profile, &options->folders, &sources->found);
	sources->projects = list_projects(input);
	if (input->kind == INPUT_RECORDING)
		sources->loaded_after = find_earliest_start(input);
}

static char *find_as_named(const struct sources *sources, const char *path)
{
	char *found = NULL;
	if (*path == '/') {
		AUTO_FREE char *under_symfs =
			xformat("%s%s", sources->input->session.options->search.symfs ?: "", path);
		/* /proc/PID/root leads into another mount namespace, and its link's text does not. */
		if (sources->input->kind == INPUT_RECORDING && is_regular_file(under_symfs))
			return xstrdup(under_symfs);
		return realpath(under_symfs, NULL) ?: realpath(path, NULL);
	}
	vector_each (project, &sources->projects)
		found = found ?: find_in_project(*project, path);
	return found;
}

/* A stored profile may come from anyone, so it reaches only the files below the current folder. */
static bool may_read(const struct sources *sources, const char *path)
{
	const char *rest = sources->projects.count ? text_after(path, sources->projects.items[0]) : NULL;
	return sources->input->kind == INPUT_RECORDING || (rest && *rest == '/');
}

static struct source_text *read_checked_file(struct sources *sources, uint32_t file,
                                             const struct source_versions *versions)
{
	const char *found = int_map_get_pointer(&sources->found, file),
		   *name = profile_text(sources->profile, file);
	const struct session *session = &sources->input->session;
	AUTO_FREE char *named = found && *found ? NULL : find_as_named(sources, name);
	const char *path = named && may_read(sources, named) ? named : found;
	struct source_text *text = path && *path ? source_text_read(path) : NULL;
	if (!text || sources->input->kind != INPUT_RECORDING)
		return text;
	/* The user's own copy, as in a fresh checkout, is always newer than the recording. */
	bool is_users_choice = path == found || session->options->search.symfs;
	if (is_users_choice || !origin_is_this_host(&session->origin))
		text->times.changed = text->times.written;
	enum source_verdict verdict = check_source(text, versions, sources->loaded_after);
	text->may_have_changed = verdict == SOURCE_IS_NEWER;
	if (verdict == SOURCE_IS_SAME || (verdict == SOURCE_IS_NEWER && is_users_choice))
		return text;
	int_map_set(&sources->changed, file, true);
	source_text_free(text);
	return NULL;
}

static const struct source_versions *find_versions(const struct sources *sources, uint32_t file)
{
	const struct input *input = sources->input;
	uint32_t string = intern_string(&input->table->strings, profile_text(sources->profile, file));
	return original_sources_versions(&input->session.resolver.symbolizer.originals, string);
}

const struct source_text *sources_find(struct sources *sources, uint32_t file)
{
	if (!file || sources->options->is_off || int_map_get(&sources->asked, file))
		return int_map_get_pointer(&sources->texts, file);
	int_map_set(&sources->asked, file, true);
	const struct source_versions *versions = find_versions(sources, file);
	struct source_text *text = recorded_source(versions) ?: read_checked_file(sources, file, versions);
	int_map_set_pointer(&sources->texts, file, text);
	return text;
}

bool source_has_changed(const struct sources *sources, uint32_t file)
{
	return int_map_get(&sources->changed, file);
}

void sources_free(struct sources *sources)
{
	path_list_free(&sources->projects);
	int_map_free_pointers(&sources->found, free);
	int_map_free(&sources->asked);
	int_map_free(&sources->changed);
	int_map_free_pointers(&sources->texts, source_text_free);
}
