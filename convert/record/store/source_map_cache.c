#include "convert/record/store/source_map_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/read/jit/journal.h"
#include "convert/read/source/map_search.h"
#include "convert/record/store/copying.h"
#include "convert/record/target.h"
#include "convert/space/kept_files.h"
#include "convert/space/runtime.h"

/* Samples wait in their buffers meanwhile. */
#define WORKING_TIME (5 * MILLISECOND)
/* What a process leaves in its spool reaches the journal a little after it has ended. */
#define TIME_AFTER_END SECOND

enum { NOBODY = 65534 };

struct followed_journal {
	struct target target;
	struct framed_file file;
	uint64_t offset; /* of the next record */
	uint64_t last_seen_alive;
};

void source_map_cache_follow(struct source_map_cache *cache, int32_t pid, const char *dump_name)
{
	AUTO_FREE char *path = xformat("%s/%.*s.journal", cache->agents_folder->held_path,
	                               (int)(strrchr(dump_name, '.') - dump_name), dump_name);
	struct followed_journal journal = {.last_seen_alive = clock_now()};
	error_free(framed_file_open(&journal.file, path, &journal_format));
	if (!runtime_table[runtime_of_journal(journal.file.subject)]->has_source_maps ||
	    !journal.file.file.path) {
		file_close(&journal.file.file);
		return;
	}
	journal.offset = journal.file.header_size;
	/* A process that is gone may have been anyone's, and its journal can name any file. */
	if (!target_open(&journal.target, pid) && !geteuid())
		journal.target.status.uid = journal.target.status.gid = NOBODY;
	vector_push(&cache->journals, journal);
}

static struct error *open_as_target(const void *target, const char *path, struct file *file)
{
	return file_adopt(file, target_open_file(target, path), path);
}

/* The copy gets its name only when it is whole, and if nobody wrote to the file meanwhile. */
static bool copy_file(const struct source_map_cache *cache, const struct file *file, const char *path)
{
	AUTO_FREE char *partial = xformat("%s.part", path), *parent = path_folder(path);
	uint64_t changed = file_times(file).changed;
	mkdir(parent, S_IRWXU);
	AUTO_CLOSE int copy =
		folder_has_room(cache->folder, file->size)
			? open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)
			: -1;
	if (copy < 0 || !copy_with_holes(file->fd, copy, file->size))
		warnings_add(cache->warnings, "cannot keep copies of all source maps: %s", strerror(errno));
	else if (file_times(file).changed == changed && !rename(partial, path))
		return true;
	unlink(partial);
	return false;
}

/* The processes and workers that load one file share one copy. */
static bool keep_file(struct source_map_cache *cache, const struct file *file, const struct script *script,
                      enum kept_script_file kind)
{
	AUTO_FREE char *path = kept_script_path(cache->folder->held_path, script, kind);
	struct stat status = {0};
	fstat(file->fd, &status);
	const uint64_t identity[] = {status.st_dev, status.st_ino, status.st_size, file_times(file).changed};
	uint32_t id = intern(&cache->identities, identity, sizeof(identity));
	char **first = vector_slot(&cache->copies, id);
	if (*first && (!link(*first, path) || errno == EEXIST))
		return true;
	if (!copy_file(cache, file, path))
		return false;
	free(*first);
	*first = xstrdup(path);
	return true;
}

/* If a map is missing or not the script's, the converter says so, and only if the script has samples. */
static void keep_map(struct source_map_cache *cache, const struct target *target, const struct script *script)
{
	AUTO_FREE char *beside = xformat("%s.map", script->name);
	AUTO_CLOSE int fd = *script->text || *beside != '/' ? -1 : target_open_file(target, beside);
	const struct file_view view = {open_as_target, target};
	if ((!*script->text && fd < 0) || script_names_no_map_file(script, &view))
		return;
	CLEANUP(found_map_free) struct found_map found;
	struct error *error = map_search(&found, script->name, script, &view);
	bool needs_script = found.script_file.path && (!script->has_code || found.wrapper_size);
	if (!error && found.file.path &&
	    (!needs_script || keep_file(cache, &found.script_file, script, KEPT_SCRIPT)))
		keep_file(cache, &found.file, script, found.is_doubtful ? KEPT_DOUBTFUL_MAP : KEPT_MAP);
	error_free(error);
}

/* A server may give up root's rights once it has started. */
static void refresh_rights(struct target *target)
{
	struct proc_status status;
	if (!target->status.uid && proc_read_status(target->pid, &status))
		target->status = status;
}

/* False if the time ran out first. */
static bool catch_up(struct source_map_cache *cache, struct followed_journal *journal, uint64_t deadline)
{
	uint64_t size = lseek(journal->file.file.fd, 0, SEEK_END);
	if (size <= journal->offset)
		return true;
	struct record_scan scan = {&journal->file,
	                           window_over_file(journal->file.file.fd, journal->offset, size)};
	bool has_time = true, is_first_script = true;
	for (struct record record; has_time && record_scan_next(&scan, &record);) {
		journal->offset = record.offset + record.size;
		struct script *script = record.kind == JOURNAL_SCRIPT ? script_parse(&record) : NULL;
		if (!script)
			continue;
		if (is_first_script)
			refresh_rights(&journal->target);
		is_first_script = false;
		keep_map(cache, &journal->target, script);
		script_free(script);
		has_time = clock_now() < deadline;
	}
	window_free(&scan.window);
	return has_time;
}

static void let_go(struct source_map_cache *cache, struct followed_journal *journal)
{
	file_close(&journal->file.file);
	target_close(&journal->target);
	*journal = cache->journals.items[--cache->journals.count];
}

bool source_map_cache_work(struct source_map_cache *cache)
{
	uint64_t now = clock_now();
	for (size_t i = cache->journals.count; i--;) {
		struct followed_journal *journal = &cache->journals.items[i];
		cache->is_behind = !catch_up(cache, journal, now + WORKING_TIME);
		if (cache->is_behind)
			return true;
		if (!kill(journal->target.pid, 0) || errno != ESRCH)
			journal->last_seen_alive = now;
		else if (now - journal->last_seen_alive > TIME_AFTER_END)
			let_go(cache, journal);
	}
	return false;
}

void source_map_cache_free(struct source_map_cache *cache)
{
	while (cache->journals.count)
		let_go(cache, cache->journals.items);
	vector_free(&cache->journals);
	vector_each (path, &cache->copies)
		free(*path);
	vector_free(&cache->copies);
	intern_free(&cache->identities);
}
