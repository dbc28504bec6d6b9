/* The names that V8 gives its code: a tag, then for JavaScript a tier mark, the function and where it is
 * defined.
 *
 *   JS:*'total /srv/cart.js:3:13     LazyCompile:~total /srv/cart.js:3
 *   Script:~ file:///srv/a.mjs:1:1   JS:fib-1-liftoff
 *   RegExp:fo+                       RegExp.> src: 'fo+' flags: ''
 *   Builtin:ArrayPush                BytecodeHandler:Add */
#include <ctype.h>

#include "common/base/text.h"
#include "common/vm/v8/v8_names.h"
#include "convert/read/source/url.h"
#include "convert/runtime/v8/hooks.h"

/* Takes ":NUMBER" off the end. 0 if it is not there. */
static uint32_t take_number(const char *text, const char **end)
{
	const char *digits = *end;
	while (digits > text && isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits == *end || digits == text || digits[-1] != ':')
		return 0;
	*end = digits - 1;
	return strtoul(digits, NULL, 10);
}

/* Both the function and the path may hold blanks, so look for the last one before something that starts a
 * path. */
static const char *find_blank_before_path(const char *text, const char *end)
{
	static const char *const starts[] = {"/", "file:", "node:", "http:", "https:", "data:", "webpack:"};
	if (*text == ' ')
		return text;
	for (const char *blank = end; (blank = memrchr(text, ' ', blank - text));)
		for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
			if (text_after(blank + 1, starts[i]))
				return blank;
	return NULL;
}

static uint32_t intern_script_name(struct intern_table *strings, const char *name, const char *end)
{
	CLEANUP(buffer_free) struct buffer path = {0};
	url_put_script_name(&path, name, end);
	return intern_string(strings, buffer_string(&path));
}

static bool parse_webassembly(const char *text, struct intern_table *strings, struct frame *frame)
{
	const char *tier = strrchr(text, '-');
	if (!tier || (!text_equal(tier, "-liftoff") && !text_equal(tier, "-turbofan")))
		return false;
	const char *index = memrchr(text, '-', tier - text);
	frame->name = intern_span(strings, text, index ?: tier);
	frame->tier = intern_string(strings, tier + 1);
	return true;
}

static void parse_function(const char *text, struct intern_table *strings, struct frame *frame)
{
	if (text_after(text, "js-to-wasm") || text_after(text, "wasm-to-js") ||
	    text_after(text, "c-wasm-entry")) {
		frame->name = intern_string(strings, text);
		frame->kind = KIND_STUB;
		return;
	}
	if (parse_webassembly(text, strings, frame))
		return;
	enum v8_tier tier = v8_take_tier_mark(&text);
	frame->tier = intern_string(strings, v8_tier_name(tier));
	frame->kind = tier == V8_IGNITION ? KIND_INTERPRETED : KIND_COMPILED;
	/* Node 18 gives no column, and a name that V8 cut short has no position at all. */
	const char *end = strchr(text, '\0');
	uint32_t last = take_number(text, &end);
	uint32_t first = last ? take_number(text, &end) : 0;
	frame->start_line = first ?: last;
	frame->start_column = first ? last : 0;
	const char *blank = find_blank_before_path(text, end) ?: last ? memrchr(text, ' ', end - text) : NULL;
	frame->name = intern_span(strings, text, blank ?: end) ?: intern_string(strings, ANONYMOUS_NAME);
	if (blank && last)
		frame->file = intern_script_name(strings, blank + 1, end);
}

static void parse_regular_expression(const char *text, struct intern_table *strings, struct frame *frame)
{
	static const char source_mark[] = " src: '", flags_mark[] = "' flags: '";
	const char *source = *text == ':' ? NULL : strstr(text, source_mark),
		   *flags = source ? strstr(source, flags_mark) : NULL;
	AUTO_FREE char *name = NULL;
	if (flags && flags >= (source += strlen(source_mark))) {
		int length = (int)(flags - source);
		flags += strlen(flags_mark);
		name = xformat("/%.*s/%.*s", length, source, (int)strcspn(flags, "'"), flags);
	} else {
		name = xformat("/%s/", text + 1);
	}
	frame->name = intern_string(strings, name);
	frame->tier = intern_string(strings, "regexp");
}

static void parse_builtin(const char *text, struct intern_table *strings, struct frame *frame)
{
	frame->name = intern_string(strings, text);
	frame->kind = KIND_STUB;
}

/* "Add.Wide" becomes "AddWideHandler", as in V8's symbol table. Node 22 uses that name already. */
static void parse_bytecode_handler(const char *text, struct intern_table *strings, struct frame *frame)
{
	const char *dot = strchrnul(text, '.');
	AUTO_FREE char *name = xformat("%.*s%s%s", (int)(dot - text), text, *dot ? dot + 1 : "",
	                               text_ends_with(text, "Handler") ? "" : "Handler");
	parse_builtin(name, strings, frame);
}

static const struct tag {
	const char *prefix;
	void (*parse)(const char *text, struct intern_table *strings, struct frame *frame);
} tags[] = {
	{"JS:", parse_function},
	{"LazyCompile:", parse_function},
	{"Function:", parse_function},
	{"InterpretedFunction:", parse_function},
	{"Eval:", parse_function},
	{"Script:", parse_function},
	{"Builtin:", parse_builtin},
	{"Stub:", parse_builtin},
	{"BytecodeHandler:", parse_bytecode_handler},
};

bool v8_parse_name(const char *name, struct intern_table *strings, struct frame *frame)
{
	const char *rest = text_after(name, "RegExp");
	if (rest &&
	    (text_after(rest, ".>") || text_after(rest, ".<") || (rest[0] == ':' && rest[1] != ':'))) {
		frame->runtime = RUNTIME_V8;
		parse_regular_expression(rest, strings, frame);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		/* "Function::call" is another JIT's C++-like name. */
		if (!(rest = text_after(name, tags[i].prefix)) || *rest == ':')
			continue;
		frame->runtime = RUNTIME_V8;
		tags[i].parse(rest, strings, frame);
		return true;
	}
	return false;
}

bool v8_parse_builtin_symbol(const char *symbol, struct intern_table *strings, struct frame *frame)
{
	const char *name = text_after(symbol, "Builtins_");
	if (!name)
		return false;
	frame->runtime = RUNTIME_V8;
	parse_builtin(name, strings, frame);
	return true;
}

void v8_adjust_method_frame(const struct method *method, struct intern_table *strings, struct frame *frame)
{
	frame->name = frame->name ?: intern_string(strings, ANONYMOUS_NAME);
	frame->file = intern_script_name(strings, method->file, strchr(method->file, '\0'));
	frame->tier = intern_string(strings, v8_tier_name(V8_IGNITION));
}
