/* A list of records, each a set of named fields, written one at a time as text or as one JSON document. */
#pragma once

#include "convert/io/output.h"
#include "convert/write/escape.h"

struct listing {
	struct output *output;
	bool as_json;
	size_t count;
	struct buffer text;
};

/* Each takes its object over. An array in a record holds objects, which text puts on lines of their own. */
void listing_begin(struct listing *listing, struct json_object *header, const char *list_name);
void listing_add(struct listing *listing, struct json_object *record);
void listing_end(struct listing *listing, struct json_object *totals);

struct json_object *fields_new(void);
/* With those two fields. */
struct json_object *record_new(uint64_t offset, const char *kind);
void field_text(struct json_object *object, const char *key, const char *text);
void field_number(struct json_object *object, const char *key, uint64_t value);
void field_signed(struct json_object *object, const char *key, int64_t value);
/* As a string in hex: an address does not survive being a JSON number. */
void field_address(struct json_object *object, const char *key, uint64_t value);
/* Appends a new object to the array under `key`, and returns it. */
struct json_object *field_row(struct json_object *object, const char *key);
