#include "convert/read/source_map.h"

#include <ctype.h>
#include <json.h>

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/read/file.h"
#include "convert/read/url.h"

enum { MOST_MEBIBYTES = 512, MOST_VALUES = 2000000, LONGEST_ROOT = 4096, VLQ_MORE = 32, VLQ_BITS = 5 };
enum { GENERATED_COLUMN, SOURCE, LINE, COLUMN, NAME, FIELD_COUNT };

struct section {
	struct source_map *map;
	const char *folder; /* that its sources are relative to */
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

/* `source_root` is NULL for a list that is not of files. */
static void read_list(const struct section *section, struct json_object *array, const char *source_root,
                      struct string_list *list)
{
	for (size_t i = 0; array && i < json_object_array_length(array); i++) {
		const char *text = json_object_get_string(json_object_array_get_idx(array, i));
		AUTO_FREE char *path = NULL;
		if (text && source_root) {
			AUTO_FREE char *url =
				xformat("%s%s%s", source_root,
			                *source_root && !text_ends_with(source_root, "/") ? "/" : "", text);
			text = path = url_resolve(section->folder, url);
		}
		vector_push(list, intern_string(&section->map->strings, text));
	}
}

/* Adds a segment's numbers to the running ones. Returns how many it has, or -1. */
static int read_segment(const char **at, int64_t *fields)
{
	int count = 0;
	for (; **at && **at != ',' && **at != ';'; count++) {
		uint64_t value = 0;
		for (int shift = 0, digit = VLQ_MORE; digit & VLQ_MORE; shift += VLQ_BITS, ++*at) {
			if ((digit = base64_digit(**at)) < 0 || shift > 32 || count == FIELD_COUNT)
				return -1;
			value |= (uint64_t)(digit & ~VLQ_MORE) << shift;
		}
		fields[count] += value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
	}
	return count;
}

static uint32_t list_item(const struct string_list *list, int64_t index)
{
	return (uint64_t)index < list->count ? list->items[index] : 0;
}

static bool read_mappings(const struct section *section, struct json_object *object)
{
	CLEANUP(free_list) struct string_list sources = {0}, names = {0};
	const char *at = json_object_get_string(member(object, "mappings", json_type_string));
	const char *root = json_object_get_string(member(object, "sourceRoot", json_type_string)) ?: "";
	if (strlen(root) > LONGEST_ROOT)
		return false;
	read_list(section, member(object, "sources", json_type_array), root, &sources);
	read_list(section, member(object, "names", json_type_array), NULL, &names);
	int64_t fields[FIELD_COUNT] = {[GENERATED_COLUMN] = section->column};
	for (uint32_t line = section->line; at && *at; at += *at != '\0') {
		int count = read_segment(&at, fields);
		if (count < 0 || (count > 1 && count <= COLUMN) ||
		    (fields[GENERATED_COLUMN] | fields[LINE] | fields[COLUMN]) >> 31)
			return false;
		if (count)
			vector_push(&section->map->mappings,
			            (struct source_mapping){
					    (uint64_t)line << 32 | fields[GENERATED_COLUMN],
					    count > SOURCE ? list_item(&sources, fields[SOURCE]) : 0,
					    fields[LINE], fields[COLUMN],
					    count > NAME ? list_item(&names, fields[NAME]) : 0});
		if (*at == ';') {
			line++;
			fields[GENERATED_COLUMN] = 0;
		}
	}
	return at;
}

/* Index maps may nest. The JSON parser's limit on depth bounds that. */
static bool read_section(const struct section *section, struct json_object *object)
{
	struct json_object *parts = member(object, "sections", json_type_array);
	for (size_t i = 0; parts && i < json_object_array_length(parts); i++) {
		struct json_object *part = json_object_array_get_idx(parts, i),
				   *offset = member(part, "offset", json_type_object);
		uint32_t line = json_object_get_int(member(offset, "line", json_type_int)),
			 column = json_object_get_int(member(offset, "column", json_type_int));
		struct section inner = {section->map, section->folder, section->line + line,
		                        (line ? 0 : section->column) + column};
		/* The previous section's last mapping ends here. */
		vector_push(&section->map->mappings,
		            (struct source_mapping){(uint64_t)inner.line << 32 | inner.column});
		if (!read_section(&inner, member(part, "map", json_type_object)))
			return false;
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

static struct error *parse_map(struct source_map *map, const char *text, const char *name, const char *folder)
{
	text = text_past_byte_order_mark((char *)text);
	/* Servers put this line first, so that the map cannot be run as a script. */
	if (text_after(text, ")]}"))
		text = strchrnul(text, '\n');
	if (count_values(text) > MOST_VALUES)
		return error_new(name, "a source map may have at most %d JSON values", MOST_VALUES);
	enum json_tokener_error fault;
	struct json_object *object = json_tokener_parse_verbose(text, &fault);
	bool read = object && read_section(&(struct section){map, folder}, object);
	json_object_put(object);
	vector_sort_by(&map->mappings, generated);
	if (read)
		return NULL;
	map->mappings.count = 0;
	return error_new(name, "the source map is broken: %s",
	                 fault ? json_tokener_error_desc(fault) : "its mappings are missing or malformed");
}

static struct error *read_text(const char *root, const char *path, char **text, size_t *size)
{
	AUTO_FREE char *full = xformat("%s%s", root, path);
	return file_read_text(full, "a script or source map", MOST_MEBIBYTES, text, size);
}

static struct error *read_map_file(struct source_map *map, const char *root, const char *path)
{
	AUTO_FREE char *folder = path_folder(path), *text = NULL;
	size_t size;
	return read_text(root, path, &text, &size) ?: parse_map(map, text ?: "", path, folder);
}

static struct error *read_named_map(struct source_map *map, const char *root, const char *script_path,
                                    const char *url)
{
	AUTO_FREE char *folder = path_folder(script_path);
	if (text_after(url, "data:")) {
		CLEANUP(buffer_free) struct buffer data = {0};
		return parse_map(map, url_put_data(&data, url) ? buffer_string(&data) : "", script_path,
		                 folder);
	}
	AUTO_FREE char *without_query = xmemdup(url, strcspn(url, "?#")),
		       *path = url_resolve(folder, without_query);
	if (*path != '/')
		return error_new(script_path, "its source map, %s, is not a local file", url);
	return read_map_file(map, root, path);
}

struct error *source_map_read(struct source_map *map, const char *root, const char *script_path)
{
	*map = (struct source_map){0};
	error_free(read_text(root, script_path, &map->script.bytes, &map->script.size));
	AUTO_FREE char *url = script_text_map_url(&map->script),
		       *beside = xformat("%s%s.map", root, script_path);
	struct error *error = url                       ? read_named_map(map, root, script_path, url)
	                      : is_regular_file(beside) ? read_map_file(map, root, beside + strlen(root))
	                                                : NULL;
	if (map->mappings.count)
		script_text_index(&map->script);
	else
		source_map_free(map);
	return error;
}

void source_map_free(struct source_map *map)
{
	intern_free(&map->strings);
	vector_free(&map->mappings);
	script_text_free(&map->script);
	*map = (struct source_map){0};
}

const struct source_mapping *source_map_find(const struct source_map *map, uint32_t line, uint32_t column)
{
	size_t count = vector_count_up_to(&map->mappings, generated, (uint64_t)line << 32 | column);
	/* V8 places a chained call at its dot, which tsc leaves before the line's first segment. */
	for (size_t i = count ? count - 1 : 0; i <= count && i < map->mappings.count; i++)
		if (map->mappings.items[i].generated >> 32 == line)
			return &map->mappings.items[i];
	return NULL;
}

bool source_map_text_is(const struct source_map *map, const struct source_mapping *mapping,
                        const char *identifier)
{
	const char *rest = text_after(script_text_at(&map->script, mapping->generated), identifier);
	return rest && !isalnum((unsigned char)*rest) && *rest != '_' && *rest != '$';
}
