#include "convert/analysis/function_query.h"
#include "convert/report/annotation.h"

enum { CANDIDATES_SHOWN = 30 };

void list_candidates(const struct annotation *annotation, const struct function *const *candidates,
                     size_t count)
{
	const struct profile *profile = annotation->profile;
	for (size_t i = 0; i < MIN(count, CANDIDATES_SHOWN); i++) {
		AUTO_FREE char *query = function_query(profile, candidates[i], candidates, count);
		uint64_t total =
			annotation->tally->functions.items[candidates[i] - profile->functions.items].total;
		terminal_line(&annotation->terminal, STYLE_PLAIN, "  %5.1f%%  %s",
		              weight_percent(total, &annotation->tally->all), query);
	}
	if (count > CANDIDATES_SHOWN)
		terminal_line(&annotation->terminal, STYLE_PLAIN, "  and %zu more", count - CANDIDATES_SHOWN);
}
