#include "convert/symbol/original.h"

#include "convert/read/source_map.h"

/* A function starts at its parameters. Its name is among the few tokens before them, as in `f = async
 * function (`. */
enum { TOKENS_BEFORE_FUNCTION = 6 };

static const struct source_map *find_map(struct original_sources *sources, uint32_t file,
                                         const struct intern_table *strings)
{
	struct source_map *map = int_map_get_pointer(&sources->maps, file);
	if (map)
		return map;
	int_map_set_pointer(&sources->maps, file, map = xcalloc(1, sizeof(*map)));
	const char *path = intern_text(strings, file), *symfs = sources->origin->search->symfs;
	AUTO_FREE char *under_symfs = xformat("%s%s", symfs ?: "", path);
	struct error *error =
		*path == '/' ? source_map_read(map, symfs && is_regular_file(under_symfs) ? symfs : "", path)
			     : NULL;
	if (error)
		warnings_add_error(sources->origin->warnings,
		                   error_with_remedy(error, "frames keep their generated positions"));
	return map;
}

/* The original of the last part of a name such as "a.b" or "get b", if the map has one where that part
 * stands. */
static void restore_name(const struct source_map *map, const struct source_mapping *start,
                         struct frame *frame, struct intern_table *strings)
{
	const char *name = intern_text(strings, frame->name), *last = name;
	for (const char *at = name; *at; at++)
		last = *at == '.' || *at == ' ' ? at + 1 : last;
	for (ptrdiff_t back = 0; *last && back <= MIN(start - map->mappings.items, TOKENS_BEFORE_FUNCTION);
	     back++) {
		const struct source_mapping *mapping = start - back;
		/* A mapping at the start itself is a lone parameter's, as in `a => a`. */
		bool is_before = mapping->generated <
		                 ((uint64_t)(frame->start_line - 1) << 32 | (frame->start_column - 1));
		if (!is_before || !mapping->name || !source_map_text_is(map, mapping, last))
			continue;
		/* The parts before a dot are minified names too, and mean nothing to the reader. */
		AUTO_FREE char *restored = xformat("%.*s%s", strchr(name, '.') ? 0 : (int)(last - name), name,
		                                   intern_text(&map->strings, mapping->name));
		frame->name = intern_string(strings, restored);
		return;
	}
}

static const struct source_mapping *find_mapping(const struct source_map *map, uint32_t line, uint32_t column)
{
	const struct source_mapping *mapping =
		line && column ? source_map_find(map, line - 1, column - 1) : NULL;
	return mapping && mapping->file ? mapping : NULL;
}

void move_to_original_source(struct original_sources *sources, struct frame *frame,
                             struct intern_table *strings)
{
	if (!sources->origin || frame->runtime != RUNTIME_V8 || !frame->file)
		return;
	const struct source_map *map = find_map(sources, frame->file, strings);
	const struct source_mapping *start = find_mapping(map, frame->start_line, frame->start_column);
	const struct source_mapping *place =
		frame->line ? find_mapping(map, frame->line, frame->column) : start;
	if (start)
		restore_name(map, start, frame, strings);
	if (!place)
		return;
	frame->file = intern_string(strings, intern_text(&map->strings, place->file));
	frame->column = frame->line ? place->column + 1 : 0;
	frame->line = frame->line ? place->line + 1 : 0;
	bool starts_in_file = start && start->file == place->file;
	frame->start_line = starts_in_file ? start->line + 1 : 0;
	frame->start_column = starts_in_file ? start->column + 1 : 0;
}

static void free_map(void *map)
{
	source_map_free(map);
	free(map);
}

void original_sources_free(struct original_sources *sources)
{
	int_map_free_pointers(&sources->maps, free_map);
}
