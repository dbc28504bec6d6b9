#include "convert/read/jit/perf_map.h"

#include <ctype.h>
#include <zlib.h>

#include "common/base/text.h"

enum { MOST_MEBIBYTES = 2048, MOST_UNPACKED_MEBIBYTES = 512, UNPACKING_STEP = 1 << 16 };
/* Every buffer of stdio's is a multiple of this. */
enum { SMALLEST_WRITE_BUFFER = 1024 };

static const char blanks[] = " \t";

static bool parse_number(char **at, uint64_t *value)
{
	char *start = *at + strspn(*at, blanks), *end = start;
	if (isxdigit((unsigned char)*start))
		*value = strtoull(start, &end, 16);
	*at = end;
	return end > start && end - start <= (ptrdiff_t)strlen("0x0123456789abcdef") &&
	       (*end == ' ' || *end == '\t');
}

static bool parse_line(char *line, struct perf_map_entry *entry)
{
	if (!parse_number(&line, &entry->address) || !parse_number(&line, &entry->size))
		return false;
	entry->name = line + strspn(line, blanks);
	return *entry->name;
}

/* V8 writes names as they are, line ends included. One of its names is whole when it ends in a position. */
static bool may_continue(const char *name, const char *end)
{
	static const char *const tags[] = {"JS:", "LazyCompile:", "Function:", "Eval:", "Script:"};
	if (text_after(name, "RegExp"))
		return true;
	const char *digits = end;
	while (digits > name && isdigit((unsigned char)digits[-1]))
		digits--;
	bool whole = digits > name && digits < end && digits[-1] == ':';
	for (size_t i = 0; !whole && i < ARRAY_SIZE(tags); i++)
		if (text_after(name, tags[i]))
			return true;
	return false;
}

/* Ends the line at `line` with a NUL in place of its trailing blanks, and returns that NUL. */
static char *cut_line(char *line, const char *text_end, char **next)
{
	char *end = line + strcspn(line, "\r\n");
	*next = end + (end < text_end);
	while (end > line && strchr(blanks, end[-1]))
		end--;
	*end = '\0';
	return end;
}

/* An editor may save a whole last line without its end, which is then as good as any other. A producer that
 * died in mid-line leaves the start of a name, at the end of a buffer if it uses one. */
static bool looks_cut(const struct perf_map *map, const struct perf_map_entry *last, size_t size)
{
	size_t length = strlen(last->name);
	vector_each (entry, &map->entries)
		if (!strncmp(entry->name, last->name, length) && entry->name[length])
			return true;
	return size % SMALLEST_WRITE_BUFFER == 0 || may_continue(last->name, last->name + length);
}

static void parse_text(struct perf_map *map, size_t size)
{
	char *text_end = map->text + size, *next, *name_end = NULL;
	bool last_line_is_open = size && text_end[-1] != '\n' && text_end[-1] != '\r';
	map->has_byte_order_mark = text_past_byte_order_mark(map->text) != map->text;
	map->first_carriage_return = (strchr(map->text, '\r') ?: map->text) - map->text;
	for (char *line = text_past_byte_order_mark(map->text); line < text_end; line = next) {
		/* A file that was cut while it was being written has a hole, which may be large. */
		while (!*line && line < text_end - 1)
			line++;
		char *end = cut_line(line, text_end, &next);
		struct perf_map_entry entry = {.offset = line - map->text,
		                               .may_be_cut = next == text_end && last_line_is_open};
		if (end == line)
			continue;
		if (parse_line(line, &entry)) {
			entry.looks_cut = entry.may_be_cut && looks_cut(map, &entry, size);
			vector_push(&map->entries, entry);
			name_end = end;
		} else if (name_end && may_continue(vector_last(&map->entries)->name, name_end)) {
			*name_end++ = '\n';
			memmove(name_end, line, end + 1 - line);
			name_end += end - line;
		} else {
			vector_push(&map->skipped, entry.offset);
			name_end = NULL;
		}
	}
}

/* It is unpacked twice, so that one that is too large costs no memory. */
static struct error *unpack(const struct file *file, gzFile stream, char **text, size_t *size)
{
	const size_t most = (size_t)MOST_UNPACKED_MEBIBYTES << 20;
	AUTO_FREE char *scratch = xcalloc(UNPACKING_STEP, 1);
	int code;
	for (int count; *size <= most && (count = gzread(stream, scratch, UNPACKING_STEP)) > 0;)
		*size += count;
	if (*size > most)
		return error_with_remedy(error_new(file->path, "a gzipped perf map may hold at most %d MiB",
		                                   MOST_UNPACKED_MEBIBYTES),
		                         "unpack it with gunzip");
	gzerror(stream, &code);
	*text = xcalloc(*size + 1, 1);
	if (code != Z_OK || gzrewind(stream) || gzread(stream, *text, *size) != (int)*size)
		return error_new(file->path, "its gzip data is damaged or cut short");
	return NULL;
}

static struct error *read_text(const char *path, char **text, size_t *size)
{
	CLEANUP(file_close) struct file file;
	struct error *error = file_open(&file, path);
	if (error || !file_is_gzipped(&file))
		return error ?: file_read_text(path, "a perf map", MOST_MEBIBYTES, text, size);
	gzFile stream = gzdopen(fd_take(&file.fd), "r");
	if (!stream)
		alloc_fail();
	error = unpack(&file, stream, text, size);
	gzclose(stream);
	return error;
}

struct error *perf_map_read(struct perf_map *map, const char *path)
{
	size_t size = 0;
	*map = (struct perf_map){0};
	struct error *error = read_text(path, &map->text, &size);
	if (!error && (text_after(map->text, "\xff\xfe") || text_after(map->text, "\xfe\xff")))
		error = error_with_remedy(error_new(path, "the file is UTF-16 text"), "save it as UTF-8");
	if (!error)
		parse_text(map, size);
	if (!error && !map->entries.count && map->skipped.count)
		error = error_new(path, "not a perf map: no line has the form START SIZE NAME");
	if (error)
		perf_map_free(map);
	return error;
}

void perf_map_warn(const struct perf_map *map, const char *path, struct warnings *warnings)
{
	size_t empty = 0;
	vector_each (entry, &map->entries)
		empty += !entry->size;
	if (map->skipped.count + empty)
		warnings_add(
			warnings,
			"%s: skipped %zu lines (%zu malformed, %zu of size 0); `jitstack dump --check` lists them",
			path, map->skipped.count + empty, map->skipped.count, empty);
}

void perf_map_free(struct perf_map *map)
{
	free(map->text);
	map->text = NULL;
	vector_free(&map->entries);
	vector_free(&map->skipped);
}
