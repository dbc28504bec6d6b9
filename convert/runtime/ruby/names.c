/* Methods that frameworks generate have a hash, an object's id or an address in their names, which is another
 * at each boot. Without it, two runs of one program compare as equal, and so do a server's workers. */
#include <string.h>

#include "convert/runtime/ruby/hooks.h"

/* String#hash has some 19 digits, and no number that a person writes into a name has this many. */
enum { FEWEST_HASH_DIGITS = 10 };

static char *skip_back(const char *limit, char *end, const char *characters)
{
	while (end > limit && strchr(characters, end[-1]))
		end--;
	return end;
}

/* Rails calls a view "_app_views_orders_index_html_erb__HASH_ID", where a minus sign is one more "_". Tilt
 * calls every template "__tilt_ID", after the thread that compiled it. */
static void cut_template_numbers(char *name)
{
	static const char digits[] = "0123456789";
	char *end = strchr(name, '\0'), *id = skip_back(name, end, digits);
	if (id == end || id == name || id[-1] != '_')
		return;
	char *hash = skip_back(name, id - 1, digits), *stem_end = skip_back(name, hash, "_");
	const char *tilt = strstr(name, "__tilt_");
	if (id - 1 - hash >= FEWEST_HASH_DIGITS && hash - stem_end >= 2 && stem_end > name)
		*stem_end = '\0';
	else if (tilt && tilt + strlen("__tilt_") == id)
		id[-1] = '\0';
}

/* An anonymous class or module is "#<Class:0x00007f3a1c0412d0>". */
static void cut_addresses(char *name)
{
	for (char *colon = name; (colon = strstr(colon, ":0x")); colon++) {
		char *address = colon + strlen(":0x"), *end = address + strspn(address, "0123456789abcdef");
		if (*end == '>' && end > address)
			memmove(colon, end, strlen(end) + 1);
	}
}

uint32_t ruby_intern_stable_name(struct intern_table *strings, const char *name)
{
	AUTO_FREE char *stable = xstrdup(name);
	cut_template_numbers(stable);
	cut_addresses(stable);
	return intern_string(strings, stable);
}
