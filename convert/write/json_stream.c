#include "convert/write/json_stream.h"

#include <string.h>

#include "convert/write/escape.h"
#include "convert/write/numbers.h"

enum { DRAIN_SIZE = 1 << 16 };

void json_start_value(struct json_stream *json, const char *key)
{
	if (json->output && json->text->size >= DRAIN_SIZE)
		output_drain(json->output, json->text);
	if (json->needs_comma)
		buffer_put_u8(json->text, ',');
	json->needs_comma = true;
	if (!key)
		return;
	buffer_put_u8(json->text, '"');
	buffer_put_text(json->text, key);
	buffer_put(json->text, "\":", 2);
}

void json_open(struct json_stream *json, const char *key, char bracket)
{
	json_start_value(json, key);
	buffer_put_u8(json->text, bracket);
	json->needs_comma = false;
}

void json_close(struct json_stream *json, char bracket)
{
	buffer_put_u8(json->text, bracket);
	json->needs_comma = true;
}

void json_put_raw(struct json_stream *json, const char *key, const char *text)
{
	json_start_value(json, key);
	buffer_put_text(json->text, text);
}

void json_put_int(struct json_stream *json, const char *key, int64_t value)
{
	json_start_value(json, key);
	put_decimal(json->text, value);
}

void json_put_count(struct json_stream *json, const char *key, uint64_t value)
{
	json_put_int(json, key, (int64_t)value);
}

void json_put_int_or_null(struct json_stream *json, const char *key, int64_t value, bool is_known)
{
	if (is_known)
		json_put_int(json, key, value);
	else
		json_put_raw(json, key, "null");
}

void json_put_fixed(struct json_stream *json, const char *key, uint64_t value, unsigned decimals)
{
	char fraction[sizeof(".18446744073709551615")] = ".";
	for (unsigned place = decimals; place; place--, value /= 10)
		fraction[place] = (char)('0' + value % 10);
	json_put_int(json, key, (int64_t)value);
	buffer_put(json->text, fraction, decimals + 1);
}

void json_put_double(struct json_stream *json, const char *key, double value)
{
	json_start_value(json, key);
	put_double(json->text, value);
}

void json_put_bool(struct json_stream *json, const char *key, bool value)
{
	json_put_raw(json, key, value ? "true" : "false");
}

void json_put_text(struct json_stream *json, const char *key, const char *text)
{
	json_start_value(json, key);
	put_json_string(json->text, text);
}

void json_put_known_text(struct json_stream *json, const char *key, const char *text)
{
	if (*text)
		json_put_text(json, key, text);
}

void json_put_lines(struct json_stream *json, const char *key, char *text)
{
	json_open(json, key, '[');
	for (char *line; (line = strsep(&text, "\n"));)
		json_put_text(json, NULL, line);
	json_close(json, ']');
}

void json_put_strings(struct json_stream *json, const char *key, const struct intern_table *strings)
{
	json_open(json, key, '[');
	for (uint32_t id = 0; id <= intern_count(strings); id++)
		json_put_text(json, NULL, intern_text(strings, id));
	json_close(json, ']');
}

void json_finish(struct json_stream *json)
{
	buffer_put_u8(json->text, '\n');
	output_drain(json->output, json->text);
}
