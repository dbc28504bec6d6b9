#include "convert/space/jit_files.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "convert/io/zstd_reader.h"
#include "convert/read/proc.h"
#include "convert/space/kept_files.h"

/* Anyone may put a file into /tmp, so guesses are few, and not of any size. */
enum { STRAYS_TRIED = 8, LARGEST_STRAY_IN_TMP = 256 << 20 };

/* By inode, since one file is reached by several paths. NULL if there is no such file. */
static struct opened_source *find_file(struct jit_files *files, const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return NULL;
	uint32_t id =
		intern(&files->inodes, (uint64_t[]){status.st_dev, status.st_ino}, 2 * sizeof(uint64_t));
	return vector_slot(&files->sources, id);
}

static struct code_source *open_once(struct jit_files *files, const char *path)
{
	struct opened_source *opened = find_file(files, path);
	if (opened && opened->source && opened->source->is_retired) {
		vector_push(&files->replaced, opened->source);
		opened->tried = false;
	}
	if (opened && !opened->tried) {
		opened->source = code_source_open(path, files->may_grow, &files->next_code_id,
		                                  files->origin->warnings);
		/* Its producer may have yet to write the header. */
		opened->tried = opened->source || !files->may_grow;
	}
	return opened ? opened->source : NULL;
}

static struct code_source *open_first(struct jit_files *files, struct path_list *paths,
                                      struct path_list *looked)
{
	struct code_source *source = NULL;
	for (size_t i = 0; !source && i < paths->count; i++) {
		path_list_add(looked, xstrdup(paths->items[i]));
		source = open_once(files, paths->items[i]);
	}
	if (source && !source->claimed) {
		/* It may have been opened a while ago, as a guess for another process. */
		code_source_catch_up(source, files->may_grow);
		source->claimed = true;
	}
	path_list_free(paths);
	return source;
}

static void add_matches(struct path_list *paths, const char *pattern)
{
	glob_t matches;
	if (glob(pattern, 0, NULL, &matches))
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		vector_push(paths, xstrdup(matches.gl_pathv[i]));
	globfree(&matches);
}

/* What the user names, and what was kept with the recording, go before the place where the file was
 * written. */
static void add_chosen_places(const struct jit_files *files, const char *name, struct path_list *paths)
{
	vector_each (dir, &files->origin->search->jit_dirs)
		path_list_add(paths, xformat("%s/%s", *dir, name));
	AUTO_FREE char *compressed = xformat("%s/%s" ZSTD_SUFFIX, files->origin->folder, name);
	path_list_add(paths, xformat("%s/%s", files->origin->folder, name));
	if (is_regular_file(compressed))
		path_list_add(paths, xstrdup(compressed));
	/* From a part of a recording, this leads to the top. */
	AUTO_FREE char *shared = xformat("%s/" KEPT_FILES_FOLDER "/../%s", files->origin->folder, name);
	if (is_regular_file(shared))
		path_list_add(paths, xstrdup(shared));
}

static uint64_t start_time_of(const char *path)
{
	struct jitdump dump;
	struct error *error = jitdump_open(&dump, path);
	if (error) {
		error_free(error);
		return UINT64_MAX;
	}
	uint64_t time = dump.framed.time;
	jitdump_close(&dump);
	return time;
}

/* An agent that is started again renames jit-PID.dump to jit-PID-1.dump, and so on. Replaces `path` with the
 * one that was being written at `time`. */
static void choose_round(char **path, uint64_t time)
{
	AUTO_FREE char *plain = xstrdup(*path);
	for (unsigned round = 1; start_time_of(plain) > time; round++) {
		AUTO_FREE char *earlier =
			xformat("%.*s-%u.dump", (int)(strlen(plain) - strlen(".dump")), plain, round);
		if (start_time_of(earlier) > time)
			return;
		free(*path);
		*path = xstrdup(earlier);
	}
}

struct code_source *jit_files_marked_dump(struct jit_files *files, int32_t pid, const char *marker,
                                          uint64_t time, struct path_list *looked)
{
	struct path_list paths = {0};
	AUTO_FREE char *path =
		xmemdup(marker, strstr(path_last_part(marker), ".dump") + strlen(".dump") - marker);
	/* Two containers both have a jit-1.dump, so here the full path goes before the recording's folder,
	 * unless our recorder has filled that. */
	vector_each (dir, &files->origin->search->jit_dirs)
		path_list_add(&paths, xformat("%s/%s", *dir, path_last_part(path)));
	if (has_kept_files(files->origin->folder))
		add_chosen_places(files, path_last_part(path), &paths);
	origin_add_views(files->origin, pid, path, &paths);
	add_chosen_places(files, path_last_part(path), &paths);
	for (size_t i = 0; i < paths.count && origin_has_monotonic_clock(files->origin); i++)
		if (!text_ends_with(paths.items[i], ZSTD_SUFFIX))
			choose_round(&paths.items[i], time);
	return open_first(files, &paths, looked);
}

/* The pid by which a live process knows itself. */
static int32_t own_pid(const struct jit_files *files, int32_t pid)
{
	struct proc_status status;
	return origin_is_this_host(files->origin) && proc_read_status(pid, &status) ? status.own_pid : pid;
}

/* Adds the usual places for PREFIX-PID.SUFFIX, and returns the name that the process itself gave the file. */
static char *add_usual_places(const struct jit_files *files, int32_t pid, const char *prefix,
                              const char *suffix, struct path_list *paths)
{
	AUTO_FREE char *name = xformat("%s-%d.%s", prefix, pid, suffix);
	char *own_name = xformat("%s-%d.%s", prefix, own_pid(files, pid), suffix);
	AUTO_FREE char *in_tmp = xformat("/tmp/%s", own_name);
	add_chosen_places(files, name, paths);
	origin_add_views(files->origin, pid, in_tmp, paths);
	add_chosen_places(files, own_name, paths);
	path_list_add(paths, xformat("/tmp/%s", name));
	return own_name;
}

struct code_source *jit_files_unmarked_dump(struct jit_files *files, int32_t pid, struct path_list *looked)
{
	struct path_list paths = {0};
	AUTO_FREE char *name = add_usual_places(files, pid, "jit", "dump", &paths);
	AUTO_FREE char *in_live_folder = xformat("/proc/%d/cwd/%s", pid, name);
	const char *chosen = getenv("JITDUMPDIR");
	if (is_regular_file(in_live_folder))
		path_list_add(&paths, xstrdup(in_live_folder));
	path_list_add(&paths, xformat("%s/%s", chosen ?: ".", name));
	/* perf's own agent and LLVM make a new folder for each run. */
	AUTO_FREE char *pattern = xformat("%s/.debug/jit/*/%s", chosen ?: getenv("HOME") ?: ".", name);
	add_matches(&paths, pattern);
	return open_first(files, &paths, looked);
}

struct code_source *jit_files_map(struct jit_files *files, int32_t pid, struct path_list *looked)
{
	struct path_list paths = {0};
	AUTO_FREE char *packed = xformat("perf-%d.map.gz", pid);
	free(add_usual_places(files, pid, "perf", "map", &paths));
	add_chosen_places(files, packed, &paths);
	return open_first(files, &paths, looked);
}

static int compare_newest_first(const void *left, const void *right)
{
	struct stat a = {0}, b = {0};
	stat(*(char *const *)left, &a);
	stat(*(char *const *)right, &b);
	return COMPARE(b.st_mtime, a.st_mtime);
}

static void list_strays(struct jit_files *files)
{
	CLEANUP(path_list_free) struct path_list patterns = {0};
	add_chosen_places(files, "jit-[0-9]*.dump", &patterns);
	add_chosen_places(files, "perf-[0-9]*.map", &patterns);
	add_chosen_places(files, "perf-[0-9]*.map.gz", &patterns);
	path_list_add(&patterns, xstrdup("/tmp/perf-[0-9]*.map"));
	vector_each (pattern, &patterns)
		add_matches(&files->strays, *pattern);
	vector_sort(&files->strays, compare_newest_first);
	files->strays_listed = true;
}

struct code_source *jit_files_stray(struct jit_files *files, uint64_t address)
{
	if (!files->strays_listed)
		list_strays(files);
	for (size_t i = 0; i < files->strays.count && i < STRAYS_TRIED; i++) {
		/* The faults of a file that turns out to be another program's are no concern of the
		 * user's. */
		CLEANUP(warnings_free) struct warnings unheard = {0};
		const char *path = files->strays.items[i];
		struct opened_source *opened = find_file(files, path);
		struct stat status;
		if (!opened || (text_after(path, "/tmp/perf-") && !stat(path, &status) &&
		                status.st_size > LARGEST_STRAY_IN_TMP))
			continue;
		if (!opened->source)
			opened->source =
				code_source_open(path, files->may_grow, &files->next_code_id, &unheard);
		opened->tried |= opened->source != NULL;
		if (opened->source)
			opened->source->warnings = files->origin->warnings;
		if (opened->source && !opened->source->claimed &&
		    code_source_last_owner(opened->source, address)) {
			opened->source->claimed = opened->source->is_guess = true;
			return opened->source;
		}
	}
	return NULL;
}

void jit_files_catch_up(struct jit_files *files, bool may_grow)
{
	files->may_grow = may_grow;
	vector_each (opened, &files->sources) {
		if (!opened->source || !opened->source->claimed)
			continue;
		opened->source->is_in_use = false;
		code_source_catch_up(opened->source, may_grow);
	}
}

void jit_files_retire_unused(struct jit_files *files)
{
	vector_each (opened, &files->sources) {
		struct code_source *source = opened->source;
		if (source && source->claimed && !source->is_in_use && !source->is_retired)
			code_source_retire(source);
	}
}

void jit_files_forget_retired(struct jit_files *files)
{
	struct intern_table inodes = {0};
	typeof(files->sources) sources = {0};
	vector_each (source, &files->replaced)
		code_source_free(*source);
	files->replaced.count = files->next_code_id = 0;
	vector_each (opened, &files->sources) {
		struct intern_key inode = intern_key(&files->inodes, opened - files->sources.items);
		if (!opened->source || opened->source->is_retired) {
			code_source_free(opened->source);
			continue;
		}
		uint32_t id = intern(&inodes, inode.bytes, inode.size);
		*vector_slot(&sources, id) = *opened;
		vector_each (code, &opened->source->codes)
			(*code)->id = files->next_code_id++;
	}
	intern_free(&files->inodes);
	vector_free(&files->sources);
	files->inodes = inodes;
	files->sources = sources;
}

void jit_files_free(struct jit_files *files)
{
	vector_each (source, &files->replaced)
		code_source_free(*source);
	vector_free(&files->replaced);
	vector_each (opened, &files->sources)
		code_source_free(opened->source);
	vector_free(&files->sources);
	path_list_free(&files->strays);
	intern_free(&files->inodes);
}
