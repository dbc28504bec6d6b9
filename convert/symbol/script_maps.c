#include "convert/symbol/script_maps.h"

#include <sys/stat.h>

#include "common/base/text.h"
#include "convert/read/source/map_search.h"
#include "convert/space/kept_files.h"

static const struct script_map no_map;

struct kept_copies {
	const char *script_path;
	char *script, *map;
};

static struct error *open_kept_copy(const void *context, const char *path, struct file *file)
{
	const struct kept_copies *kept = context;
	return file_open(file, text_equal(path, kept->script_path) ? kept->script : kept->map);
}

static struct error *open_under_root(const void *root, const char *path, struct file *file)
{
	AUTO_FREE char *full = xformat("%s%s", (const char *)root, path);
	return file_open(file, full);
}

/* NULL if the recording has no copy. */
static char *find_kept_map(const char *folder, const struct script *script, bool *is_doubtful)
{
	for (enum kept_script_file kind = KEPT_MAP; script && kind <= KEPT_DOUBTFUL_MAP; kind++) {
		char *path = kept_script_path(folder, script, kind);
		*is_doubtful = kind == KEPT_DOUBTFUL_MAP;
		if (is_regular_file(path))
			return path;
		free(path);
	}
	return NULL;
}

static struct error *search(struct found_map *found, const struct origin *origin, const char *path,
                            const struct script *script)
{
	bool is_doubtful;
	AUTO_FREE char *kept_map = find_kept_map(origin->folder, script, &is_doubtful);
	if (kept_map) {
		AUTO_FREE char *kept_script = kept_script_path(origin->folder, script, KEPT_SCRIPT);
		struct kept_copies kept = {path, kept_script, kept_map};
		struct error *error =
			map_search(found, path, script, &(struct file_view){open_kept_copy, &kept, true});
		found->is_doubtful = is_doubtful;
		return error;
	}
	const char *symfs = origin->search->symfs ?: "";
	AUTO_FREE char *under_symfs = xformat("%s%s", symfs, path);
	return map_search(found, path, script,
	                  &(struct file_view){open_under_root, is_regular_file(under_symfs) ? symfs : ""});
}

/* A positive offset says where the script lies in a larger file, which its map knows nothing of. A negative
 * one makes up for a wrapper, as in test runners, so that V8's positions are the map's already. */
static void line_up(struct script_map *map, const struct script *script, size_t wrapper_size)
{
	const struct script_facts *facts = &script->facts;
	map->line_shift = MAX(facts->line_offset, 0);
	map->column_shift = MAX(facts->column_offset + (int64_t)wrapper_size, 0);
	/* V8 counts a byte order mark as a column, if Node passes it one. The tools that make maps do not. */
	map->column_shift += text_past_byte_order_mark(script->text) != script->text;
	script_text_drop_start(&map->text, 0, text_past_byte_order_mark(map->text.bytes) != map->text.bytes);
	if (!wrapper_size)
		script_text_drop_start(&map->text, -MIN((int64_t)facts->line_offset, 0),
		                       -MIN((int64_t)facts->column_offset, 0));
}

static struct script_map *read_map(struct found_map *found, const char *path, const struct script *script,
                                   struct warnings *warnings)
{
	struct script_map *map = xcalloc(1, sizeof(*map));
	AUTO_FREE char *json = NULL;
	struct error *error = found_map_read(found, &json) ?: source_map_parse(&map->map, json, found->path);
	if (error)
		warnings_add_error(warnings,
		                   error_with_remedy(error, "frames keep their generated positions"));
	else if (map->map.malformed_count)
		warnings_add(warnings, "%s: %zu of the source map's segments are malformed, and are left out",
		             found->path, map->map.malformed_count);
	map->is_doubtful = found->is_doubtful;
	map->is_named_as_source = source_map_has_source(&map->map, path);
	map->text = found->script;
	found->script = (struct script_text){0};
	if (script)
		line_up(map, script, found->wrapper_size);
	script_text_index(&map->text);
	return map;
}

static uint32_t identify(struct script_maps *maps, const struct found_map *found, const char *path,
                         const struct script *script)
{
	struct script_facts facts = script ? script->facts : (struct script_facts){0};
	struct stat status = {0};
	if (found->file.path)
		fstat(found->file.fd, &status);
	const uint64_t identity[] = {(uintptr_t)path,     facts.fingerprint, facts.line_offset,
	                             facts.column_offset, status.st_dev,     status.st_ino,
	                             found->is_doubtful};
	return intern(&maps->identities, identity, sizeof(identity)) - 1;
}

static const struct script_map *find_anew(struct script_maps *maps, const char *path,
                                          const struct script *script)
{
	CLEANUP(found_map_free) struct found_map found;
	struct error *error = search(&found, maps->origin, path, script);
	if (error)
		warnings_add_error(maps->origin->warnings,
		                   error_with_remedy(error, "frames keep their generated positions"));
	if (error || (!found.data_url && !found.file.path))
		return &no_map;
	uint32_t id = identify(maps, &found, path, script);
	if (id == maps->maps.count)
		vector_push(&maps->maps, read_map(&found, path, script, maps->origin->warnings));
	return maps->maps.items[id];
}

const struct script_map *script_maps_find(struct script_maps *maps, const char *path,
                                          const struct script *script)
{
	uint64_t key = script ? (uintptr_t)script : (uintptr_t)path;
	const struct script_map *map = int_map_get_pointer(&maps->found, key);
	if (!map)
		int_map_set_pointer(&maps->found, key, map = find_anew(maps, path, script));
	return map;
}

void script_maps_free(struct script_maps *maps)
{
	vector_each (map, &maps->maps) {
		source_map_free(&(*map)->map);
		script_text_free(&(*map)->text);
		free(*map);
	}
	vector_free(&maps->maps);
	intern_free(&maps->identities);
	int_map_free(&maps->found);
}
