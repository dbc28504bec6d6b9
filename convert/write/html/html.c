/* The viewer: one page that holds its own program and the profile, and asks the network for nothing. Names
 * reach it only inside the compressed payload, so none can be taken for markup. */
#include <zlib.h>

#include "convert/write/asset.h"
#include "convert/write/escape.h"
#include "convert/write/format.h"
#include "convert/write/html/html.h"
#include "convert/write/numbers.h"

#define VIEWER_FOLDER "convert/write/html/viewer/"
TEXT_ASSET(viewer_body, VIEWER_FOLDER "body.html");
TEXT_ASSET(viewer_style, VIEWER_FOLDER "style.css");

/* In the order in which they run. */
/* clang-format off */
#define EACH_SCRIPT(DO) \
	DO(dom) DO(load) DO(shades) DO(state) DO(measures) DO(model) DO(tally) DO(tree) DO(flame) DO(lanes) \
	DO(timeline) DO(table) DO(source) DO(entries) DO(overview) DO(panel) DO(filters) DO(controls) DO(main)
/* clang-format on */
#define DEFINE_SCRIPT(name) TEXT_ASSET(viewer_##name, VIEWER_FOLDER #name ".js");
#define LIST_SCRIPT(name) viewer_##name,
EACH_SCRIPT(DEFINE_SCRIPT)
static const char *const scripts[] = {EACH_SCRIPT(LIST_SCRIPT)};

static void write_payload(FILE *out, const struct page *page)
{
	CLEANUP(buffer_free) struct buffer payload = {0};
	put_payload(&payload, page);
	uLongf size = compressBound(payload.size);
	AUTO_FREE uint8_t *compressed = xreallocarray(NULL, size, 1);
	if (payload.failed || compress2(compressed, &size, payload.data, payload.size, Z_BEST_SPEED) != Z_OK)
		alloc_fail();
	CLEANUP(buffer_free) struct buffer text = {0};
	put_base64(&text, compressed, size);
	if (text.failed)
		alloc_fail();
	fwrite(text.data, 1, text.size, out);
}

void html_write_page(FILE *out, const struct page *page)
{
	AUTO_FREE char *title = escaped(page->title, TEXT_XML);
	fprintf(out,
	        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	        "<link rel=\"icon\" href=\"data:,\">\n<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n%s"
	        "<script id=\"payload\" type=\"application/octet-stream\">",
	        title, viewer_style, viewer_body);
	write_payload(out, page);
	fputs("</script>\n<script>\n\"use strict\";\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++)
		fputs(scripts[i], out);
	fputs("</script>\n</body>\n</html>\n", out);
}

static void write_html(struct writing *writing)
{
	bool shows_idle = writing->shows_idle || writing->input->selection.options->waits;
	html_write_page(writing->output->stream,
	                &(struct page){writing->title, writing->profile, writing->input, writing->view,
	                               writing->sources, .shows_idle = shows_idle});
}

const struct format html_format = {
	.name = "html",
	.extensions = {"html", "htm"},
	.needs = {true, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_MARKED,
	.has_lines_and_tiers = true,
	.needs_moments = true,
	.needs_idle_periods = true,
	.keeps_idle_waits = true,
	.write = write_html,
};
