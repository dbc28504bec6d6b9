/* One function's source and machine code, with the samples of each line and instruction. */
#pragma once

#include "convert/analysis/hot_code.h"
#include "convert/analysis/sources.h"
#include "convert/analysis/tally.h"
#include "convert/report/terminal.h"

struct annotation {
	struct terminal terminal;
	struct input *input;
	const struct profile *profile;
	struct intern_table *strings; /* the profile's, which gain the files of unsampled instructions */
	const struct tallies *tallies;
	const struct tally *tally; /* the first of them that has the function */
	struct sources *sources;
	uint32_t function;
	bool shows_all; /* every instruction of every version, and not just those near samples */
	bool in_intel_syntax;
};

void annotate_source(const struct annotation *annotation);
void annotate_code(const struct annotation *annotation, const struct hot_code *hot);
/* The functions that a query may mean, each with a query that means it alone. */
void list_candidates(const struct annotation *annotation, const struct function *const *candidates,
                     size_t count);
