/* The viewer: one page that holds its own program and the profile, and asks the network for nothing. Names
 * reach it only inside the compressed payload, so none can be taken for markup. */
#include <zlib.h>

#include "convert/write/asset.h"
#include "convert/write/escape.h"
#include "convert/write/format.h"
#include "convert/write/html/html.h"
#include "convert/write/html/payload.h"

#define VIEWER_ASSET(name, file) TEXT_ASSET(name, "convert/write/html/viewer/" file)
VIEWER_ASSET(viewer_body, "body.html");
VIEWER_ASSET(viewer_style, "style.css");
VIEWER_ASSET(viewer_dom, "dom.js");
VIEWER_ASSET(viewer_load, "load.js");
VIEWER_ASSET(viewer_shades, "shades.js");
VIEWER_ASSET(viewer_state, "state.js");
VIEWER_ASSET(viewer_model, "model.js");
VIEWER_ASSET(viewer_tally, "tally.js");
VIEWER_ASSET(viewer_tree, "tree.js");
VIEWER_ASSET(viewer_flame, "flame.js");
VIEWER_ASSET(viewer_timeline, "timeline.js");
VIEWER_ASSET(viewer_table, "table.js");
VIEWER_ASSET(viewer_source, "source.js");
VIEWER_ASSET(viewer_panel, "panel.js");
VIEWER_ASSET(viewer_controls, "controls.js");
VIEWER_ASSET(viewer_main, "main.js");

static const char *const scripts[] = {viewer_dom,      viewer_load,  viewer_shades, viewer_state,
                                      viewer_model,    viewer_tally, viewer_tree,   viewer_flame,
                                      viewer_timeline, viewer_table, viewer_source, viewer_panel,
                                      viewer_controls, viewer_main};

/* Without the padding, which browsers do not need. */
static void write_base64(FILE *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, 3);
		uint32_t group = bytes[at] << 16 | (count > 1 ? bytes[at + 1] << 8 : 0) |
		                 (count > 2 ? bytes[at + 2] : 0);
		for (size_t i = 0; i <= count; i++)
			putc_unlocked(digits[group >> (18 - 6 * i) & 63], out);
	}
}

static void write_payload(FILE *out, const struct page *page)
{
	CLEANUP(buffer_free) struct buffer payload = {0};
	put_payload(&payload, page);
	uLongf size = compressBound(payload.size);
	AUTO_FREE uint8_t *compressed = xreallocarray(NULL, size, 1);
	if (payload.failed || compress2(compressed, &size, payload.data, payload.size, Z_BEST_SPEED) != Z_OK)
		alloc_fail();
	write_base64(out, compressed, size);
}

static void write_page(FILE *out, const struct page *page)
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
	write_page(writing->output->stream, &(struct page){writing->title, writing->profile, writing->input,
	                                                   writing->view, writing->sources});
}

void html_write_comparison(const struct comparison *comparison, struct profile *profile,
                           const struct input *inputs, const char *title, struct output *output)
{
	write_page(output->stream, &(struct page){title, profile, inputs, .comparison = comparison});
}

const struct format html_format = {
	.name = "html",
	.extensions = {"html", "htm"},
	.needs = {true, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_MARKED,
	.has_lines_and_tiers = true,
	.needs_moments = true,
	.needs_idle_periods = true,
	.write = write_html,
};
