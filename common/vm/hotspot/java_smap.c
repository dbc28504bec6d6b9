#include "common/vm/hotspot/java_smap.h"

#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/text.h"
#include "common/vm/hotspot/java_names.h"

/* A class file has 16 bits for a line. Ranges may overlap, so the work has a limit of its own. */
enum { LINE_LIMIT = 1 << 16, MOST_MAPPINGS = 4 * LINE_LIMIT, MOST_FILES = 1024, LONGEST_PATH = 4096 };

/* Kotlin's source for code that has none. */
static const char fake_class[] = "kotlin.jvm.internal.FakeKt";

struct smap_file {
	uint32_t id, path, class_name; /* the last two are offsets in the texts */
};

struct smap_line {
	struct smap_position {
		uint32_t line; /* 0 if there is none */
		struct smap_file file;
	} source, call;
};

struct parser {
	struct java_smap *smap;
	struct cursor text;
	struct buffer files; /* of the current stratum */
	struct smap_file file;
	enum { STRATUM_OTHER, STRATUM_SOURCE, STRATUM_CALLS } stratum;
	uint64_t mappings;
};

static bool take_character(struct cursor *line, char wanted)
{
	return cursor_left(line) && *line->at == (uint8_t)wanted && cursor_take(line, 1);
}

static void skip_blanks(struct cursor *line)
{
	while (take_character(line, ' ') || take_character(line, '\t'))
		continue;
}

/* A line ends in LF, CR LF or CR. */
static struct cursor take_line(struct cursor *text)
{
	struct cursor line =
		cursor_slice(text, cursor_left(text) ? strcspn((const char *)text->at, "\r\n") : 0, 1);
	take_character(text, '\r');
	take_character(text, '\n');
	skip_blanks(&line);
	return line;
}

static bool line_is(struct cursor line, const void *text, size_t size)
{
	return cursor_left(&line) == size && (!size || !memcmp(line.at, text, size));
}

static uint32_t take_number(struct cursor *line)
{
	uint64_t number = 0;
	size_t digits = 0;
	for (; cursor_left(line) && (unsigned)(*line->at - '0') < 10 && number <= INT32_MAX; digits++)
		number = number * 10 + (cursor_u8(line) - '0');
	if (!digits || number > INT32_MAX)
		cursor_fail(line);
	skip_blanks(line);
	return number;
}

/* "ID NAME", or "+ ID NAME" with a path on the next line. Kotlin gives a class in place of the path. */
static bool parse_file(struct parser *parser, struct cursor line)
{
	CLEANUP(buffer_free) struct buffer name = {0}, path = {0};
	struct buffer *texts = &parser->smap->texts;
	bool has_path = take_character(&line, '+');
	skip_blanks(&line);
	struct smap_file file = {take_number(&line), texts->size};
	struct cursor second = has_path ? take_line(&parser->text) : line;
	if (line.failed || !cursor_left(&line) ||
	    MAX(cursor_left(&line), cursor_left(&second)) > LONGEST_PATH ||
	    BUFFER_COUNT(parser->files, struct smap_file) == MOST_FILES)
		return false;
	buffer_put(&name, line.at, cursor_left(&line));
	buffer_put(&path, second.at, cursor_left(&second));
	if (text_ends_with(buffer_string(&path), buffer_string(&name))) {
		java_put_text(texts, buffer_string(&path), path.size);
	} else {
		java_put_source_path(texts, buffer_string(&path), path.size, buffer_string(&name));
		buffer_put_u8(texts, 0);
		file.class_name = texts->size;
		java_put_class_name(texts, buffer_string(&path), path.size);
	}
	buffer_put_u8(texts, 0);
	buffer_put(&parser->files, &file, sizeof(file));
	return !name.failed && !path.failed && !texts->failed;
}

static bool choose_file(struct parser *parser, uint32_t id)
{
	const struct smap_file *files = BUFFER_ITEMS(parser->files, struct smap_file);
	for (size_t i = 0; i < BUFFER_COUNT(parser->files, struct smap_file); i++) {
		if (files[i].id == id) {
			parser->file = files[i];
			return true;
		}
	}
	return false;
}

/* "LINE[#FILE][,COUNT]:OUTPUT[,STEP]": each of COUNT lines from LINE on has STEP lines from OUTPUT on. The
 * first mapping of a line is the one that counts. */
static bool parse_mapping(struct parser *parser, struct cursor line)
{
	struct buffer *lines = &parser->smap->lines;
	uint32_t first = take_number(&line);
	uint32_t id = take_character(&line, '#') ? take_number(&line) : parser->file.id;
	uint64_t count = take_character(&line, ',') ? take_number(&line) : 1;
	bool has_output = take_character(&line, ':');
	uint64_t output = take_number(&line), step = take_character(&line, ',') ? take_number(&line) : 1;
	uint64_t end = MIN(output + count * step, LINE_LIMIT);
	parser->mappings += 1 + end - MIN(output, end);
	if (line.failed || cursor_left(&line) || !has_output || parser->mappings > MOST_MAPPINGS ||
	    !choose_file(parser, id))
		return false;
	if (end * sizeof(struct smap_line) > lines->size)
		buffer_put_zeros(lines, end * sizeof(struct smap_line) - lines->size);
	for (uint64_t at = output; at < end && !lines->failed; at++) {
		struct smap_line *mapped = &BUFFER_ITEMS(*lines, struct smap_line)[at];
		/* Before 1.4, Kotlin wrote the size of a call's range as a count of lines. */
		bool is_call = parser->stratum == STRATUM_CALLS;
		struct smap_position *position = is_call ? &mapped->call : &mapped->source;
		if (!position->line)
			*position = (struct smap_position){first + (is_call ? 0 : (at - output) / step),
			                                   parser->file};
	}
	return !lines->failed;
}

static void begin_stratum(struct parser *parser, struct cursor name, struct cursor usual)
{
	static const char calls[] = "KotlinDebug";
	parser->files.size = 0;
	parser->file = (struct smap_file){0};
	parser->stratum = STRATUM_OTHER;
	if (line_is(name, usual.at, cursor_left(&usual)))
		parser->stratum = STRATUM_SOURCE;
	else if (line_is(name, calls, strlen(calls)))
		parser->stratum = STRATUM_CALLS;
}

/* The header is "SMAP", the generated file's name, and that of the stratum to show. Sections follow, each
 * opened by an asterisk and a letter. An SMAP that still has another embedded in it is not resolved. */
static bool parse_sections(struct parser *parser)
{
	if (!line_is(take_line(&parser->text), "SMAP", strlen("SMAP")))
		return false;
	take_line(&parser->text);
	struct cursor usual = take_line(&parser->text);
	uint8_t section = 0;
	while (cursor_left(&parser->text)) {
		struct cursor line = take_line(&parser->text);
		if (take_character(&line, '*')) {
			section = cursor_u8(&line);
			skip_blanks(&line);
			if (section == 'S')
				begin_stratum(parser, line, usual);
			if (section == 'O')
				return false;
		} else if (parser->stratum != STRATUM_OTHER && cursor_left(&line) &&
		           ((section == 'F' && !parse_file(parser, line)) ||
		            (section == 'L' && !parse_mapping(parser, line)))) {
			return false;
		}
	}
	return section == 'E';
}

void java_smap_parse(struct java_smap *smap, const char *text)
{
	struct parser parser = {smap, cursor_over(text, strlen(text), false)};
	buffer_put_u8(&smap->texts, 0);
	if (!parse_sections(&parser))
		java_smap_free(smap);
	buffer_free(&parser.files);
}

static const char *text_at(const struct buffer *texts, uint32_t offset)
{
	return (const char *)texts->data + offset;
}

/* Returns the offset of the text, after adding it if it is new. The empty text is at 0. */
static uint32_t share_text(struct buffer *texts, const char *text)
{
	if (!texts->size)
		buffer_put_u8(texts, 0);
	const uint8_t *old = texts->size ? memmem(texts->data, texts->size, text, strlen(text) + 1) : NULL;
	size_t offset = old ? (size_t)(old - texts->data) : texts->size;
	if (!old)
		buffer_put_string(texts, text);
	return offset;
}

/* Inline functions nest, and a row's line is in the innermost. */
static const char *function_at(const struct buffer *ranges, const struct buffer *names, uint32_t offset)
{
	const struct java_inline_range *best = NULL, *all = BUFFER_ITEMS(*ranges, struct java_inline_range);
	for (size_t i = 0; i < BUFFER_COUNT(*ranges, struct java_inline_range) && !names->failed; i++)
		if (offset - all[i].start < all[i].size && (!best || all[i].size < best->size))
			best = &all[i];
	return best ? text_at(names, best->name) : "<inline>";
}

static void move_row(const struct java_smap *smap, const struct smap_line *mapped, const char *function,
                     struct line_row *row, struct buffer *texts)
{
	const char *class_name = text_at(&smap->texts, mapped->source.file.class_name);
	bool is_fake = text_equal(class_name, fake_class);
	const struct smap_position *position = is_fake ? &mapped->call : &mapped->source;
	row->line = position->line;
	row->origin.file = share_text(texts, text_at(&smap->texts, position->file.path));
	if (is_fake || !mapped->call.line)
		return;
	CLEANUP(buffer_free) struct buffer name = {0};
	buffer_put_text(&name, class_name);
	buffer_put_u8(&name, '.');
	java_put_text(&name, function, strlen(function));
	row->origin.function = share_text(texts, buffer_string(&name));
	row->origin.call_file = share_text(texts, text_at(&smap->texts, mapped->call.file.path));
	row->origin.call_line = mapped->call.line;
}

void java_smap_apply(const struct java_smap *smap, const struct buffer *ranges, const struct buffer *names,
                     struct buffer *rows, struct buffer *texts)
{
	struct line_row *all = BUFFER_ITEMS(*rows, struct line_row);
	for (size_t i = 0; i < BUFFER_COUNT(*rows, struct line_row); i++) {
		if (all[i].line >= BUFFER_COUNT(smap->lines, struct smap_line))
			continue;
		const struct smap_line *mapped = &BUFFER_ITEMS(smap->lines, struct smap_line)[all[i].line];
		if (mapped->source.line)
			move_row(smap, mapped, function_at(ranges, names, all[i].offset), &all[i], texts);
		/* Code that has neither a source nor a call goes with the row before it. */
		if (!all[i].line && i) {
			all[i].line = all[i - 1].line;
			all[i].origin = all[i - 1].origin;
		}
	}
	rows->failed |= texts->failed;
}

void java_smap_free(struct java_smap *smap)
{
	BUFFERS_FREE(&smap->lines, &smap->texts);
}
