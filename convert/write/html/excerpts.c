/* A page is passed on, so it has only the source that is near a sampled line, and no more than a fixed
 * amount. */
#include "convert/write/html/payload.h"

enum { CONTEXT_LINES = 15, LINE_LIMIT = 400, BYTE_LIMIT = 3 << 20 };

struct file_lines {
	uint32_t file;
	uint64_t heat;
	VECTOR(uint32_t) lines;
};

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Each line as its number and its text. */
static void put_lines(struct json_stream *json, const struct file_lines *file,
                      const struct source_text *source)
{
	uint64_t next = 1;
	vector_each (line, &file->lines) {
		next = MAX(next, MAX(*line, CONTEXT_LINES) - CONTEXT_LINES);
		for (const char *text;
		     next <= (uint64_t)*line + CONTEXT_LINES && (text = source_text_line(source, next));
		     next++) {
			AUTO_FREE char *start =
				xformat("%.*s%s", LINE_LIMIT, text,
			                strnlen(text, LINE_LIMIT + 1) > LINE_LIMIT ? "\u2026" : "");
			json_put_count(json, NULL, next);
			json_put_text(json, NULL, start);
		}
	}
}

static void put_file(struct json_stream *json, const struct page *page, const struct file_lines *file)
{
	const struct source_text *source = sources_find(page->sources, file->file);
	if (!source)
		return;
	json_open(json, NULL, '{');
	json_put_int(json, "file", file->file);
	json_put_bool(json, "isNewer", source->may_have_changed);
	json_open(json, "lines", '[');
	put_lines(json, file, source);
	json_close(json, ']');
	json_close(json, '}');
}

/* The user's own files come first, and then those with the most sampled lines. */
void put_excerpts(struct json_stream *json, const struct page *page)
{
	VECTOR(struct file_lines) files = {0};
	vector_each (site, &page->profile->sites) {
		if (!site->line)
			continue;
		struct file_lines *file = vector_slot(&files, site->file);
		file->file = site->file;
		file->heat += site->is_own ? UINT32_MAX : 1;
		vector_push(&file->lines, site->line);
	}
	vector_each (file, &files)
		vector_sort(&file->lines, compare_numbers);
	AUTO_RANKING ranking = vector_rank_by(&files, heat);
	size_t start = json->text->size;
	json_open(json, "sources", '[');
	for (size_t i = 0; i < ranking.count && json->text->size - start < BYTE_LIMIT; i++)
		put_file(json, page, ranking.items[i]);
	json_close(json, ']');
	vector_each (file, &files)
		vector_free(&file->lines);
	vector_free(&files);
}
