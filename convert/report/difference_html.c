#include "convert/report/difference.h"
#include "convert/write/html/html.h"

static struct page_comparison show_comparison(struct difference difference,
                                              const struct comparison *comparison)
{
	difference.comparison = comparison;
	AUTO_FREE char *totals = difference_describe_total(&difference);
	enum event_kind kind = comparison->tallies[AFTER].kind;
	bool lacks_runnable_time = (kind == EVENT_OFF_CPU || kind == EVENT_WALL) &&
	                           (difference.runnable_time[BEFORE] || difference.runnable_time[AFTER]);
	return (struct page_comparison){
		comparison,
		xformat("%s%s", totals, lacks_runnable_time ? " Waiting for a processor is left out." : "")};
}

/* The inputs have applied the view's splits already, and left out the idle waits that are not wanted. */
void difference_write_html(const struct difference *difference, struct output *output)
{
	VECTOR(struct page_comparison) shown = {0};
	vector_push(&shown, show_comparison(*difference, difference->comparison));
	vector_each (other, &difference->others)
		vector_push(&shown, show_comparison(*difference, other));
	html_write_page(output->stream,
	                &(struct page){difference->title, difference->profile, difference->inputs,
	                               .sources = difference->sources, .comparisons = shown.items,
	                               .comparison_count = shown.count, .shows_idle = true});
	vector_each (each, &shown)
		free(each->totals);
	vector_free(&shown);
}
