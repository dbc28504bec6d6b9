/* Writes the viewer's page. A single profile's is also a format like any other. */
#pragma once

#include "convert/write/html/payload.h"

void html_write_page(FILE *out, const struct page *page);
