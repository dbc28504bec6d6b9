#include "convert/record/store/expiry.h"

#include <glob.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/read/source/script.h"
#include "convert/space/kept_files.h"

static uint64_t hash_path(const char *path)
{
	return hash_bytes(path, strlen(path), 0);
}

/* Takes the path over. */
static void note_use(struct expiry *expiry, char *path)
{
	int_map_set(&expiry->used, hash_path(path), true);
	free(path);
}

void expiry_note_mapping(struct expiry *expiry, const struct parts *parts,
                         const struct mapped_region *mapping)
{
	static const char *const kinds[] = {"elf", "debug", "vdso"};
	const char *folder = parts->folder->held_path;
	for (size_t i = 0; mapping->build_id.size && i < ARRAY_SIZE(kinds); i++)
		note_use(expiry, kept_file_path(folder, &mapping->build_id, kinds[i]));
	note_use(expiry, kept_file_path_by_inode(folder, mapping->major, mapping->minor, mapping->inode));
}

/* The process of a "jit-PID.dump", a "perf-PID.map" and the like; or 0. */
static uint32_t pid_in_name(const char *path)
{
	const char *name = path_last_part(path);
	return strtoul(text_after(name, "jit-") ?: text_after(name, "perf-") ?: "", NULL, 10);
}

static void note_scripts(struct expiry *expiry, const char *folder, const struct journal *journal)
{
	static const enum kept_script_file kinds[] = {KEPT_SCRIPT, KEPT_MAP, KEPT_DOUBTFUL_MAP};
	for (size_t number = 0; number < journal->scripts.count; number++) {
		struct script *script = journal_read_script(journal, number);
		for (size_t i = 0; script && i < ARRAY_SIZE(kinds); i++)
			note_use(expiry, kept_script_path(folder, script, kinds[i]));
		script_free(script);
	}
}

/* A forked child goes on using the files of a parent that has ended. */
static void note_sources(struct expiry *expiry, const char *folder, const struct jit_files *files)
{
	AUTO_FREE char *maps = xformat("%s/" KEPT_FILES_FOLDER "/maps", folder);
	bool has_maps = !access(maps, F_OK);
	vector_each (opened, &files->sources) {
		const struct code_source *source = opened->source;
		if (!source || source->is_retired)
			continue;
		if (pid_in_name(source->path))
			int_map_set(&expiry->pids, pid_in_name(source->path), true);
		if (has_maps && source->journal)
			note_scripts(expiry, folder, source->journal);
	}
}

static void list_shared_files(const char *folder, glob_t *files)
{
	static const char *const patterns[] = {"jit-*", "perf-*", KEPT_FILES_FOLDER "/inode-*",
	                                       KEPT_FILES_FOLDER "/maps/*",
	                                       KEPT_FILES_FOLDER "/.build-id/*/*/*"};
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		AUTO_FREE char *pattern = xformat("%s/%s", folder, patterns[i]);
		glob(pattern, GLOB_NOSORT | (i ? GLOB_APPEND : 0), NULL, files);
	}
}

static void delete_file(const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	unlink(path);
	if (strstr(path, "/.build-id/"))
		rmdir(folder);
}

static bool is_in_use(const struct expiry *expiry, const struct space *space, const char *path)
{
	uint32_t pid = pid_in_name(path);
	return int_map_get(&expiry->used, hash_path(path)) || text_ends_with(path, ".part") ||
	       (pid && (int_map_get(&expiry->pids, pid) || int_map_get(&space->processes, pid)));
}

void expiry_end_part(struct expiry *expiry, const struct parts *parts, const struct space *space)
{
	const char *folder = parts->folder->held_path;
	unsigned oldest = parts->ended.count ? parts->ended.items->number : parts->number;
	vector_each (module, &space->modules)
		expiry_note_mapping(expiry, parts,
		                    &(struct mapped_region){.major = (*module)->major,
		                                            .minor = (*module)->minor,
		                                            .inode = (*module)->inode,
		                                            .build_id = (*module)->build_id});
	note_sources(expiry, folder, &space->files);
	struct int_map last_parts = {0};
	glob_t files = {0};
	list_shared_files(folder, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i];
		uint64_t last = is_in_use(expiry, space, path)
		                        ? 0
		                        : int_map_get(&expiry->last_parts, hash_path(path));
		/* A process that ends during a part is not seen at its end. */
		if (last && last + 1 < oldest)
			delete_file(path);
		else
			int_map_set(&last_parts, hash_path(path), last ?: parts->number);
	}
	globfree(&files);
	expiry_free(expiry);
	expiry->last_parts = last_parts;
}

void expiry_free(struct expiry *expiry)
{
	int_map_free(&expiry->last_parts);
	int_map_free(&expiry->used);
	int_map_free(&expiry->pids);
}
