#include "convert/read/source/source_text.h"

#include "common/base/text.h"

enum { SIZE_LIMIT = 32 << 20 };

static bool has_source_extension(const char *name)
{
	static const char known[] =
		".java .kt .kts .scala .groovy .clj .js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .coffee "
		".rb .rake .ru .erb .haml .slim .jbuilder .c .h .cc .cpp .cxx .hh .hpp .hxx .inc .inl .ipp .tcc "
		".s .S .asm .rs .go .zig .swift .d .f90 .py .pyx .jl .lua .php .cs .fs .erl .ex .exs .ml .hs .dart ";
	const char *dot = strrchr(name, '.');
	AUTO_FREE char *word = xformat("%s ", dot ?: name);
	return dot && !strchr(dot, ' ') && strstr(known, word);
}

static bool is_script(const struct file *file)
{
	char start[3] = "";
	return !strchr(path_last_part(file->path), '.') && file_read_at(file, 0, start, 2) &&
	       text_equal(start, "#!");
}

static void split_lines(struct source_text *source)
{
	char *line = text_past_byte_order_mark(source->split_text);
	char ending = strchr(line, '\n') ? '\n' : '\r';
	while (*line) {
		char *end = strchrnul(line, ending), *next = end + (*end != '\0');
		end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
		vector_push(&source->lines, line);
		line = next;
	}
}

struct source_text *source_text_of(const char *text)
{
	if (strlen(text) > SIZE_LIMIT)
		return NULL;
	struct source_text source = {xstrdup(text), strlen(text), xstrdup(text)};
	split_lines(&source);
	return xmemdup(&source, sizeof(source));
}

struct source_text *source_text_read(const char *path)
{
	CLEANUP(file_close) struct file file;
	error_free(file_open(&file, path));
	if (!file.path || file.size > SIZE_LIMIT ||
	    (!has_source_extension(path_last_part(path)) && !is_script(&file)))
		return NULL;
	AUTO_FREE char *text = xcalloc(file.size + 1, 1);
	struct source_text *source = file_read_at(&file, 0, text, file.size) && strlen(text) == file.size
	                                     ? source_text_of(text)
	                                     : NULL;
	if (source)
		source->times = file_times(&file);
	return source;
}

const char *source_text_line(const struct source_text *source, uint64_t number)
{
	return source && number && number <= source->lines.count ? source->lines.items[number - 1] : NULL;
}

void source_text_free(void *source)
{
	struct source_text *text = source;
	if (!text)
		return;
	free(text->text);
	free(text->split_text);
	vector_free(&text->lines);
	free(text);
}
