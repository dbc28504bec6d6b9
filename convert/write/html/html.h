/* The viewer's page for a comparison. A single profile's is a format like any other. */
#pragma once

#include "convert/analysis/comparison.h"
#include "convert/io/output.h"

/* `inputs` has one for each side. The comparison has applied the view's splits already. */
void html_write_comparison(const struct comparison *comparison, struct profile *profile,
                           const struct input *inputs, const char *title, struct output *output);
