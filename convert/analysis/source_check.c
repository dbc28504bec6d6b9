#include "convert/analysis/source_check.h"

#include "common/base/fingerprint.h"
#include "common/base/text.h"

/* A loader's wrapper, and the sourceURL comment that Node appends when it strips types. */
enum { MOST_ADDED_LINES = 3 };

static bool has_offsets(const struct script *script)
{
	return script->facts.line_offset || script->facts.column_offset;
}

/* A script that differs from its untouched file was changed as it was loaded. Stripping its types or wrapping
 * it adds a little at the end and leaves its lines where they were. So does cutting it out of a larger file.
 */
static bool keeps_lines_of(const struct script *script, const struct source_text *text)
{
	/* For V8, a final newline starts one more line. */
	int64_t added = (int64_t)script->facts.line_count - (int64_t)text->lines.count -
	                text_ends_with(text->text, "\n");
	return !*script->text && text->times.changed && text->times.changed <= script->facts.loaded_after &&
	       (has_offsets(script) || (added > 0 && added <= MOST_ADDED_LINES));
}

static enum source_verdict check_version(const struct source_text *text, const struct source_version *version,
                                         uint64_t loaded_after)
{
	const struct script *script = version->script;
	bool is_same;
	if (version->content)
		is_same = fingerprint_of_utf8(text->text, text->size) ==
		          fingerprint_of_utf8(version->content, strlen(version->content));
	else if (script && !version->is_mapped)
		is_same = script_is_text(script, text->text, text->size) || keeps_lines_of(script, text);
	else
		return text->times.changed > (script ? script->facts.loaded_after : loaded_after)
		               ? SOURCE_IS_NEWER
		               : SOURCE_IS_SAME;
	return is_same ? SOURCE_IS_SAME : SOURCE_DIFFERS;
}

enum source_verdict check_source(const struct source_text *text, const struct source_versions *versions,
                                 uint64_t loaded_after)
{
	if (!versions)
		return check_version(text, &(struct source_version){0}, loaded_after);
	enum source_verdict worst = SOURCE_IS_SAME;
	vector_each (version, versions) {
		enum source_verdict verdict = check_version(text, version, loaded_after);
		worst = MAX(worst, verdict);
	}
	return worst;
}

static const char *text_of(const struct source_version *version)
{
	const struct script *script = version->script;
	if (version->is_mapped)
		return version->content ?: "";
	return script && script->has_code && !has_offsets(script) ? script->text : "";
}

struct source_text *recorded_source(const struct source_versions *versions)
{
	const char *content = "";
	for (size_t i = 0; versions && i < versions->count && !*content; i++)
		content = text_of(&versions->items[i]);
	struct source_text *text = *content ? source_text_of(content) : NULL;
	if (!text || check_source(text, versions, 0) == SOURCE_IS_SAME)
		return text;
	source_text_free(text);
	return NULL;
}
