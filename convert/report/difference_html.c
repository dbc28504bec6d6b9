#include "convert/report/difference.h"
#include "convert/write/html/html.h"

void difference_write_html(const struct difference *difference, struct output *output)
{
	html_write_comparison(difference->comparison, difference->profile, difference->inputs,
	                      difference->title, output);
}
