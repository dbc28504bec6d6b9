#include "convert/symbol/original.h"

/* A function starts at its parameters. Its name is among the few tokens before them, as in `f = async
 * function (`. */
enum { TOKENS_BEFORE_FUNCTION = 6 };

#define NO_POSITION UINT64_MAX

/* A line and a column of V8's, as a mapping has them. */
static uint64_t generated_position(const struct script_map *map, uint32_t line, uint32_t column)
{
	if (line <= map->line_shift)
		return NO_POSITION;
	line -= map->line_shift + 1;
	uint32_t shift = line ? 0 : map->column_shift;
	return column > shift ? (uint64_t)line << 32 | (column - shift - 1) : NO_POSITION;
}

/* The original of the last part of a name such as "a.b" or "get b", if the map has one where that part
 * stands. */
static void restore_name(const struct script_map *map, const struct source_mapping *start,
                         struct frame *frame, struct intern_table *strings)
{
	const char *name = intern_text(strings, frame->name), *last = name;
	for (const char *at = name; *at; at++)
		last = *at == '.' || *at == ' ' ? at + 1 : last;
	for (ptrdiff_t back = 0;
	     *last && back <= MIN(start - map->map.mappings.items, TOKENS_BEFORE_FUNCTION); back++) {
		const struct source_mapping *mapping = start - back;
		/* A mapping at the start itself is a lone parameter's, as in `a => a`. */
		bool is_before =
			mapping->generated < generated_position(map, frame->start_line, frame->start_column);
		if (!is_before || !mapping->name ||
		    !script_text_has_word(&map->text, mapping->generated, last))
			continue;
		/* The parts before a dot are minified names too, and mean nothing to the reader. */
		AUTO_FREE char *restored = xformat("%.*s%s", strchr(name, '.') ? 0 : (int)(last - name), name,
		                                   intern_text(&map->map.strings, mapping->name));
		frame->name = intern_string(strings, restored);
		return;
	}
}

static const struct source_mapping *find_mapping(const struct script_map *map, uint32_t line, uint32_t column)
{
	uint64_t position = generated_position(map, line, column);
	const struct source_mapping *mapping =
		position == NO_POSITION ? NULL : source_map_find(&map->map, position);
	return mapping && mapping->file ? mapping : NULL;
}

static void note_version(struct original_sources *sources, uint32_t file, struct source_version version)
{
	struct source_versions *versions = int_map_get_pointer(&sources->versions, file);
	if (!versions)
		int_map_set_pointer(&sources->versions, file, versions = xcalloc(1, sizeof(*versions)));
	for (size_t i = versions->count; i--;) {
		const struct source_version *known = &versions->items[i];
		if (known->script == version.script && known->is_mapped == version.is_mapped)
			return;
	}
	vector_push(versions, version);
}

/* Returns the frame's new source, or NULL if it stays where it is. */
static const struct map_source *apply_map(const struct script_map *map, struct frame *frame,
                                          struct intern_table *strings)
{
	const struct source_mapping *start = find_mapping(map, frame->start_line, frame->start_column);
	const struct source_mapping *place =
		frame->line ? find_mapping(map, frame->line, frame->column) : start;
	if (start)
		restore_name(map, start, frame, strings);
	if (!place)
		return NULL;
	frame->file = intern_string(strings, intern_text(&map->map.strings, place->file));
	frame->column = frame->line ? place->column + 1 : 0;
	frame->line = frame->line ? place->line + 1 : 0;
	bool starts_in_file = start && start->file == place->file;
	frame->start_line = starts_in_file ? start->line + 1 : 0;
	frame->start_column = starts_in_file ? start->column + 1 : 0;
	frame->approximate |= map->is_doubtful || place->is_doubtful;
	return &map->map.sources.items[place->file];
}

void move_to_original_source(struct original_sources *sources, struct frame *frame,
                             struct intern_table *strings)
{
	const struct script *script = frame->script;
	frame->script = NULL;
	if (!runtime_table[frame->runtime]->has_source_maps || !frame->file)
		return;
	const struct script_map *map =
		sources->is_off ? NULL
				: script_maps_find(&sources->maps, intern_text(strings, frame->file), script);
	const struct map_source *source = map ? apply_map(map, frame, strings) : NULL;
	frame->is_library = source && source->is_ignored;
	/* A script that was compiled in memory goes by its source's name. Its own lines are not that file's.
	 */
	if (!source && map && map->is_named_as_source)
		frame->line = frame->column = frame->start_line = frame->start_column = 0;
	else
		note_version(sources, frame->file,
		             (struct source_version){script, source, source ? source->content : NULL});
}

const struct source_versions *original_sources_versions(const struct original_sources *sources, uint32_t file)
{
	return int_map_get_pointer(&sources->versions, file);
}

static void free_versions(void *versions)
{
	vector_free((struct source_versions *)versions);
	free(versions);
}

void original_sources_free(struct original_sources *sources)
{
	script_maps_free(&sources->maps);
	int_map_free_pointers(&sources->versions, free_versions);
}
