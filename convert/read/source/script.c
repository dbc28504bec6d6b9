#include "convert/read/source/script.h"

#include "common/base/fingerprint.h"
#include "common/base/text.h"
#include "convert/read/source/script_text.h"
#include "convert/read/source/url.h"

struct script *script_new(const struct script_facts *facts, const char *name, const char *text)
{
	CLEANUP(buffer_free) struct buffer path = {0};
	url_put_script_name(&path, name, strchr(name, '\0'));
	struct script script = {*facts, xstrdup(buffer_string(&path)), xstrdup(text),
	                        script_code_size(text, strlen(text))};
	return xmemdup(&script, sizeof(script));
}

struct script *script_parse(const struct record *record)
{
	struct cursor body = record->body;
	struct script_facts facts;
	cursor_u64(&body); /* the id of its first function, which is the journal's business */
	facts.fingerprint = cursor_u64(&body);
	facts.loaded_after = cursor_u64(&body);
	facts.line_offset = (int32_t)cursor_sleb(&body);
	facts.column_offset = (int32_t)cursor_sleb(&body);
	facts.line_count = cursor_uleb(&body);
	const char *name = cursor_string(&body), *text = cursor_string(&body);
	return body.failed ? NULL : script_new(&facts, name, text);
}

void script_free(void *script)
{
	struct script *own = script;
	if (!own)
		return;
	free(own->name);
	free(own->text);
	free(own);
}

ptrdiff_t script_wrapper_size(const struct script *script, const char *text, size_t size)
{
	if (fingerprint_of_utf8(text, size) == script->facts.fingerprint)
		return 0;
	const char *own = text_past_byte_order_mark(script->text),
		   *other = text_past_byte_order_mark((char *)text);
	size_t own_size = script_code_size(own, strlen(own)),
	       other_size = script_code_size(other, size - (other - text));
	ptrdiff_t wrapper = (ptrdiff_t)(own_size - other_size);
	bool matches = other_size && wrapper >= 0 && !memchr(own, '\n', wrapper) &&
	               !memcmp(own + wrapper, other, other_size);
	return matches ? wrapper : -1;
}

bool script_is_text(const struct script *script, const char *text, size_t size)
{
	return script_wrapper_size(script, text, size) >= 0;
}
