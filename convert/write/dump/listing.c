#include "convert/write/dump/listing.h"

#include <inttypes.h>
#include <string.h>

static struct json_object *checked(struct json_object *object)
{
	if (!object)
		alloc_fail();
	return object;
}

struct json_object *fields_new(void)
{
	return checked(json_object_new_object());
}

struct json_object *record_new(uint64_t offset, const char *kind)
{
	struct json_object *record = fields_new();
	field_number(record, "offset", offset);
	field_text(record, "kind", kind);
	return record;
}

void field_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_text(text));
}

void field_number(struct json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, checked(json_object_new_uint64(value)));
}

void field_signed(struct json_object *object, const char *key, int64_t value)
{
	json_object_object_add(object, key, checked(json_object_new_int64(value)));
}

void field_address(struct json_object *object, const char *key, uint64_t value)
{
	AUTO_FREE char *text = xformat("0x%" PRIx64, value);
	field_text(object, key, text);
}

struct json_object *field_row(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_object_get(object, key), *row = fields_new();
	if (!array)
		json_object_object_add(object, key, array = checked(json_object_new_array()));
	json_object_array_add(array, row);
	return row;
}

static void put_scalars(struct buffer *out, struct json_object *object)
{
	const char *separator = "";
	json_object_object_foreach (object, key, value) {
		if (json_object_is_type(value, json_type_array))
			continue;
		const char *text = json_object_get_string(value);
		bool quoted = !*text || strpbrk(text, " \t\r\n");
		buffer_put_text(out, separator);
		buffer_put_text(out, key);
		buffer_put_text(out, quoted ? "=\"" : "=");
		put_escaped(out, text, TEXT_LINE);
		buffer_put_text(out, quoted ? "\"" : "");
		separator = " ";
	}
	buffer_put_u8(out, '\n');
}

static void put_text(struct buffer *out, struct json_object *object)
{
	put_scalars(out, object);
	json_object_object_foreach (object, key, value) {
		for (size_t i = 0;
		     json_object_is_type(value, json_type_array) && i < json_object_array_length(value);
		     i++) {
			buffer_put_text(out, "    ");
			buffer_put_text(out, key);
			buffer_put_text(out, ": ");
			put_scalars(out, json_object_array_get_idx(value, i));
		}
	}
}

/* In JSON, `before` and `after` stand around the object. */
static void write_object(struct listing *listing, struct json_object *object, const char *before,
                         const char *after)
{
	if (listing->as_json) {
		buffer_put_text(&listing->text, before);
		buffer_put_text(&listing->text, json_object_to_json_string_ext(object, JSON_STYLE));
		buffer_put_text(&listing->text, after);
	} else {
		put_text(&listing->text, object);
	}
	json_object_put(object);
	output_drain(listing->output, &listing->text);
}

void listing_begin(struct listing *listing, struct json_object *header, const char *list_name)
{
	AUTO_FREE char *opening = xformat(",\n\"%s\":[", list_name);
	write_object(listing, header, "{\"header\":", opening);
}

void listing_add(struct listing *listing, struct json_object *record)
{
	write_object(listing, record, listing->count++ ? ",\n" : "\n", "");
}

void listing_end(struct listing *listing, struct json_object *totals)
{
	write_object(listing, totals, "],\n\"totals\":", "}\n");
	buffer_free(&listing->text);
}
