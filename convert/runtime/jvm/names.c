/* The names that JVM agents give their code:
 *
 *   shop.Cart.total(int,java.lang.String)         ours
 *   long shop.Cart.total(int, java.lang.String)   jcmd Compiler.perfmap
 *   Lshop/Cart;total(ILjava/lang/String;)J        perf's agent
 *   Lshop/Cart;::total                            perf-map-agent
 *
 * Anything else is a stub's. */
#include "common/base/text.h"
#include "common/vm/hotspot/java_names.h"
#include "convert/runtime/jvm/hooks.h"

static void put_method(struct buffer *out, const char *class, const char *class_end, const char *method,
                       const char *method_end)
{
	java_put_class_name(out, class, class_end - class);
	buffer_put_u8(out, '.');
	java_put_text(out, method, method_end - method);
}

static bool parse_internal_form(const char *text, struct buffer *name, struct buffer *signature)
{
	const char *class_end = *text == 'L' ? strchr(text, ';') : NULL;
	if (!class_end)
		return false;
	const char *method = text_after(class_end + 1, "::") ?: class_end + 1,
		   *parameters = strchrnul(method, '(');
	put_method(name, text + 1, class_end, method, parameters);
	if (*parameters)
		java_put_parameters(signature, parameters);
	return true;
}

static bool parse_source_form(const char *text, struct buffer *name, struct buffer *signature)
{
	const char *parameters = strrchr(text, '(');
	const char *dot =
		parameters && text_ends_with(text, ")") ? memrchr(text, '.', parameters - text) : NULL;
	if (!dot)
		return false;
	const char *blank = memchr(text, ' ', dot - text);
	put_method(name, blank ? blank + 1 : text, dot, dot + 1, parameters);
	for (const char *at = parameters; *at; at++)
		if (*at != ' ')
			buffer_put_u8(signature, *at);
	return true;
}

bool jvm_parse_name(const char *text, struct intern_table *strings, struct frame *frame)
{
	CLEANUP(buffer_free) struct buffer name = {0}, signature = {0};
	if (parse_internal_form(text, &name, &signature) || parse_source_form(text, &name, &signature)) {
		frame->name = intern_string(strings, buffer_string(&name));
		frame->signature = intern_string(strings, buffer_string(&signature));
		return true;
	}
	frame->name = intern_string(strings, text);
	frame->kind = text_equal(text, "Interpreter") ? KIND_INTERPRETED : KIND_STUB;
	return true;
}
