#include "convert/read/source/source_map.h"

#include <json.h>

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/read/source/url.h"

enum { MOST_VALUES = 2000000, LONGEST_ROOT = 4096, VLQ_MORE = 32, VLQ_BITS = 5 };
enum { GENERATED_COLUMN, SOURCE, LINE, COLUMN, NAME, FIELD_COUNT };

struct section {
	struct source_map *map;
	const char *path; /* that its sources are relative to */
	uint32_t line, column;
};

static struct json_object *member(struct json_object *object, const char *key, json_type type)
{
	struct json_object *value = json_object_object_get(object, key);
	return json_object_is_type(value, type) ? value : NULL;
}

struct string_list {
	uint32_t *items;
	size_t count, capacity;
};

static void free_list(struct string_list *list)
{
	vector_free(list);
}

static size_t item_count(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

/* NULL unless there is a string at that place. */
static struct json_object *string_item(struct json_object *array, size_t index)
{
	struct json_object *value =
		index < item_count(array) ? json_object_array_get_idx(array, index) : NULL;
	return json_object_is_type(value, json_type_string) ? value : NULL;
}

static uint32_t source_path(const struct section *section, struct json_object *source, const char *root)
{
	const char *text = json_object_get_string(source);
	if (!text)
		return 0;
	/* Rollup starts the name of a module that is no file with a NUL, and may put a folder before that. */
	const char *virtual_mark = memrchr(text, '\0', json_object_get_string_len(source));
	if (virtual_mark) {
		AUTO_FREE char *name =
			xformat("virtual:%s", text_after(virtual_mark + 1, "virtual:") ?: virtual_mark + 1);
		return intern_string(&section->map->strings, name);
	}
	bool takes_root = *root && !url_has_scheme(text);
	AUTO_FREE char *url = xformat("%s%s%s", takes_root ? root : "",
	                              takes_root && !text_ends_with(root, "/") ? "/" : "", text);
	AUTO_FREE char *path = url_resolve(section->path, url);
	return intern_string(&section->map->strings, path);
}

/* A path that is listed with two contents, as the parts of a component's file may be, gets neither. */
static void note_source(struct source_map *map, uint32_t file, struct json_object *content)
{
	const char *text = json_object_get_string(content);
	text = text ? intern_text(&map->strings, intern_string(&map->strings, text)) : NULL;
	struct map_source *source = vector_slot(&map->sources, file);
	source->content = !source->is_listed || source->content == text ? text : NULL;
	source->is_listed = true;
}

static void read_sources(const struct section *section, struct json_object *object, const char *root,
                         struct string_list *list)
{
	struct json_object *sources = member(object, "sources", json_type_array),
			   *contents = member(object, "sourcesContent", json_type_array),
			   *ignored = member(object, "ignoreList", json_type_array)
	                                      ?: member(object, "x_google_ignoreList", json_type_array);
	for (size_t i = 0; i < item_count(sources); i++) {
		vector_push(list, source_path(section, string_item(sources, i), root));
		note_source(section->map, list->items[i], string_item(contents, i));
	}
	for (size_t i = 0; i < item_count(ignored); i++) {
		struct json_object *index = json_object_array_get_idx(ignored, i);
		if (json_object_is_type(index, json_type_int) &&
		    (uint64_t)json_object_get_int64(index) < list->count)
			section->map->sources.items[list->items[json_object_get_int64(index)]].is_ignored =
				true;
	}
}

static void read_names(struct source_map *map, struct json_object *names, struct string_list *list)
{
	for (size_t i = 0; i < item_count(names); i++)
		vector_push(list,
		            intern_string(&map->strings, json_object_get_string(string_item(names, i))));
}

/* Adds a segment's numbers to the running ones. Returns how many it has, or -1 and adds none. */
static int read_segment(const char *at, const char *end, int64_t *fields)
{
	int64_t steps[FIELD_COUNT];
	int count = 0;
	for (; at < end; count++) {
		uint64_t value = 0;
		for (int shift = 0, digit = VLQ_MORE; digit & VLQ_MORE; shift += VLQ_BITS, at++) {
			if ((digit = base64_digit(*at)) < 0 || shift > 32 || count == FIELD_COUNT)
				return -1;
			value |= (uint64_t)(digit & ~VLQ_MORE) << shift;
		}
		steps[count] = value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
	}
	for (int i = 0; i < count; i++)
		fields[i] += steps[i];
	return count;
}

static uint32_t list_item(const struct string_list *list, int64_t index)
{
	return (uint64_t)index < list->count ? list->items[index] : 0;
}

static bool is_position(int64_t number)
{
	return number >= 0 && number <= INT32_MAX;
}

/* A malformed segment whose generated column is known still ends the one before it. */
static void read_segments(const struct section *section, const char *at, const struct string_list *sources,
                          const struct string_list *names)
{
	int64_t fields[FIELD_COUNT] = {[GENERATED_COLUMN] = section->column};
	bool is_doubtful = false;
	for (uint32_t line = section->line; *at; at += *at != '\0') {
		const char *start = at;
		while (*at && *at != ',' && *at != ';')
			at++;
		int count = read_segment(start, at, fields);
		bool is_placed = count > 0 && is_position(fields[GENERATED_COLUMN]);
		bool has_source = count > COLUMN && (uint64_t)fields[SOURCE] < sources->count &&
		                  is_position(fields[LINE]) && is_position(fields[COLUMN]);
		is_doubtful |= count < 0;
		section->map->malformed_count += count && (!is_placed || (count > SOURCE && !has_source));
		if (is_placed)
			vector_push(&section->map->mappings,
			            (struct source_mapping){(uint64_t)line << 32 | fields[GENERATED_COLUMN],
			                                    has_source ? sources->items[fields[SOURCE]] : 0,
			                                    fields[LINE], fields[COLUMN],
			                                    count > NAME ? list_item(names, fields[NAME]) : 0,
			                                    is_doubtful});
		if (*at == ';') {
			line++;
			fields[GENERATED_COLUMN] = 0;
		}
	}
}

static bool read_mappings(const struct section *section, struct json_object *object)
{
	CLEANUP(free_list) struct string_list sources = {0}, names = {0};
	const char *mappings = json_object_get_string(member(object, "mappings", json_type_string));
	const char *root = json_object_get_string(member(object, "sourceRoot", json_type_string)) ?: "";
	if (!mappings || strlen(root) > LONGEST_ROOT)
		return false;
	read_sources(section, object, root, &sources);
	read_names(section->map, member(object, "names", json_type_array), &names);
	read_segments(section, mappings, &sources, &names);
	return true;
}

/* Index maps may nest. The JSON parser's limit on depth bounds that. */
static bool read_section(const struct section *section, struct json_object *object)
{
	struct json_object *parts = member(object, "sections", json_type_array);
	for (size_t i = 0; i < item_count(parts); i++) {
		struct json_object *part = json_object_array_get_idx(parts, i),
				   *offset = member(part, "offset", json_type_object);
		uint32_t line = json_object_get_int(member(offset, "line", json_type_int)),
			 column = json_object_get_int(member(offset, "column", json_type_int));
		struct section inner = {section->map, section->path, section->line + line,
		                        (line ? 0 : section->column) + column};
		/* The previous section's last mapping ends here. */
		vector_push(&section->map->mappings,
		            (struct source_mapping){(uint64_t)inner.line << 32 | inner.column});
		section->map->malformed_count += !read_section(&inner, member(part, "map", json_type_object));
	}
	return parts || read_mappings(section, object);
}

/* json-c takes hundreds of bytes for a value, which may be two bytes of text. */
static size_t count_values(const char *text)
{
	size_t count = 0;
	for (bool in_string = false; *(text += strcspn(text, in_string ? "\"\\" : "\",[{")); text++) {
		count += !in_string && *text != '"';
		in_string ^= *text == '"';
		text += *text == '\\' && text[1];
	}
	return count;
}

struct error *source_map_parse(struct source_map *map, const char *json, const char *path)
{
	const char *text = text_past_byte_order_mark((char *)json);
	/* Servers put this line first, so that the map cannot be run as a script. */
	if (text_after(text, ")]}"))
		text = strchrnul(text, '\n');
	if (count_values(text) > MOST_VALUES)
		return error_new(path, "a source map may have at most %d JSON values", MOST_VALUES);
	enum json_tokener_error fault;
	struct json_object *object = json_tokener_parse_verbose(text, &fault);
	bool read = object && read_section(&(struct section){map, path}, object);
	json_object_put(object);
	vector_sort_by(&map->mappings, generated);
	if (read)
		return NULL;
	return error_new(path, "the source map is broken: %s",
	                 fault ? json_tokener_error_desc(fault) : "its mappings are missing or malformed");
}

void source_map_free(struct source_map *map)
{
	intern_free(&map->strings);
	vector_free(&map->mappings);
	vector_free(&map->sources);
}

const struct source_mapping *source_map_find(const struct source_map *map, uint64_t position)
{
	size_t count = vector_count_up_to(&map->mappings, generated, position);
	/* V8 places a chained call at its dot, which tsc leaves before the line's first segment. */
	for (size_t i = count ? count - 1 : 0; i <= count && i < map->mappings.count; i++)
		if (map->mappings.items[i].generated >> 32 == position >> 32)
			return &map->mappings.items[i];
	return NULL;
}

bool source_map_has_source(const struct source_map *map, const char *path)
{
	for (uint32_t file = 1; file < map->sources.count; file++)
		if (map->sources.items[file].is_listed && text_equal(intern_text(&map->strings, file), path))
			return true;
	return false;
}
