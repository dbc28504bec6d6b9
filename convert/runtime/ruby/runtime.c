/* What the generic layers know about CRuby. */
#include <fnmatch.h>

#include "common/base/text.h"
#include "convert/runtime/ruby/hooks.h"

static bool owns_module(const char *name)
{
	return text_after(name, "libruby") || !fnmatch("ruby*([0-9.])", name, FNM_EXTMATCH);
}

extern const struct presentation ruby_presentation;

static const struct gap collection = {"[garbage collection]", RUNTIME_RUBY};

static const struct side_stack_kind side_stack = {
	.name_frame = ruby_name_frame,
	.collection = &collection,
	.anchor_fact = JOURNAL_FACT_RUBY_EVAL_MAIN,
	.find_entry = cruby_find_entry,
	.covers_generated_code = true,
	.open_reader = ruby_contexts_open,
};
extern const struct wait_rules ruby_wait_rules;

const struct runtime ruby_runtime = {
	.name = "ruby",
	.presentation = &ruby_presentation,
	.wait_rules = &ruby_wait_rules,
	.journal_id = JOURNAL_RUNTIME_RUBY,
	.owns_module = owns_module,
	/* YJIT and ZJIT write the next basic block over the jump that ended the last. */
	.loads_overlap = true,
	.step = step_cruby,
	.steps_unreported_code = true,
	.side_stack = &side_stack,
};
