/* OpenTelemetry's ExportProfilesServiceRequest, as of version 1.10. References are indexes into the tables of
 * one dictionary, each of which starts with an empty entry. */
#include <math.h>

#include "common/base/cursor.h"
#include "config.h"
#include "convert/record/push/protocol.h"
#include "convert/symbol/presentation.h"
#include "convert/write/pprof.h"
#include "convert/write/protobuf.h"

/* The numbers of the fields. */
enum { REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY };
enum { GROUP_OWNER = 1, GROUP_MEMBERS }; /* of ResourceProfiles and of ScopeProfiles */
enum { RESOURCE_ATTRIBUTES = 1 };
enum { SCOPE_NAME = 1, SCOPE_VERSION };
enum table { MAPPINGS = 1, LOCATIONS, FUNCTIONS, LINKS, STRINGS, ATTRIBUTES, STACKS, TABLE_END };
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLES,
	PROFILE_TIME,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES, SAMPLE_VALUES = 4 };
enum { STACK_LOCATIONS = 1 };
enum { MAPPING_FILE = 4 };
enum { LOCATION_MAPPING = 1, LOCATION_LINES = 3, LOCATION_ATTRIBUTES };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_COLUMN };
enum { FUNCTION_NAME = 1, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };
enum { ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE }; /* of KeyValue and of KeyValueAndUnit */
enum { ANY_VALUE_TEXT = 1 };

struct otlp {
	const struct parcel *parcel;
	const struct profile *profile;
	/* Each holds its entries as they are encoded, and so has none twice. An id is an index. */
	struct intern_table tables[TABLE_END];
	VECTOR(uint32_t) location_of_site;
};

/* Empties the entry. */
static uint32_t add_entry(struct otlp *otlp, enum table table, struct buffer *entry)
{
	if (entry->failed)
		alloc_fail();
	uint32_t index = entry->size ? intern(&otlp->tables[table], entry->data, entry->size) : 0;
	entry->size = 0;
	return index;
}

static uint32_t string(struct otlp *otlp, const char *text)
{
	return intern_string(&otlp->tables[STRINGS], text);
}

static uint32_t copy_string(struct otlp *otlp, uint32_t id)
{
	return string(otlp, profile_text(otlp->profile, id));
}

static void put_attribute_value(struct buffer *attribute, const char *text)
{
	CLEANUP(buffer_free) struct buffer value = {0};
	protobuf_text(&value, ANY_VALUE_TEXT, text);
	protobuf_message(attribute, ATTRIBUTE_VALUE, &value);
}

/* Appends its index to a packed list, unless the value is empty. */
static void add_attribute(struct otlp *otlp, struct buffer *list, const char *key, const char *value)
{
	if (!*value)
		return;
	CLEANUP(buffer_free) struct buffer attribute = {0};
	protobuf_number(&attribute, ATTRIBUTE_KEY, string(otlp, key));
	put_attribute_value(&attribute, value);
	buffer_put_uleb(list, add_entry(otlp, ATTRIBUTES, &attribute));
}

static uint32_t add_function(struct otlp *otlp, const struct site *site)
{
	const struct function *function = &otlp->profile->functions.items[site->function];
	AUTO_FREE char *whole = function_whole_name(otlp->profile, function);
	CLEANUP(buffer_free) struct buffer entry = {0};
	protobuf_number(&entry, FUNCTION_NAME, copy_string(otlp, function->label));
	protobuf_number(&entry, FUNCTION_SYSTEM_NAME, function->signature ? string(otlp, whole) : 0);
	protobuf_number(&entry, FUNCTION_FILE, copy_string(otlp, site->file));
	protobuf_number(&entry, FUNCTION_START_LINE, function->start_line);
	return add_entry(otlp, FUNCTIONS, &entry);
}

static uint32_t add_location(struct otlp *otlp, const struct site *site)
{
	const struct function *function = &otlp->profile->functions.items[site->function];
	CLEANUP(buffer_free) struct buffer entry = {0}, part = {0};
	protobuf_number(&part, MAPPING_FILE, copy_string(otlp, function->module));
	protobuf_number(&entry, LOCATION_MAPPING, add_entry(otlp, MAPPINGS, &part));
	protobuf_number(&part, LINE_FUNCTION, add_function(otlp, site));
	protobuf_number(&part, LINE_NUMBER, site->line);
	protobuf_number(&part, LINE_COLUMN, site->column);
	protobuf_message(&entry, LOCATION_LINES, &part);
	add_attribute(otlp, &part, "profile.frame.type",
	              presentation_of(function->runtime)->frame_type ?: "");
	protobuf_message(&entry, LOCATION_ATTRIBUTES, &part);
	return add_entry(otlp, LOCATIONS, &entry);
}

static uint32_t add_stack(struct otlp *otlp, struct stack stack)
{
	CLEANUP(buffer_free) struct buffer entry = {0}, locations = {0};
	for (size_t i = stack.depth; i--;) {
		uint32_t *location = vector_slot(&otlp->location_of_site, stack.sites[i]);
		*location = *location ?: add_location(otlp, &otlp->profile->sites.items[stack.sites[i]]);
		buffer_put_uleb(&locations, *location);
	}
	protobuf_message(&entry, STACK_LOCATIONS, &locations);
	return add_entry(otlp, STACKS, &entry);
}

static void put_sample(struct otlp *otlp, struct buffer *out, const struct entry *entry, uint64_t value)
{
	const struct profile *profile = otlp->profile;
	CLEANUP(buffer_free) struct buffer sample = {0}, list = {0};
	protobuf_number(&sample, SAMPLE_STACK, add_stack(otlp, profile_stack(profile, entry->stack)));
	add_attribute(otlp, &list, "thread.name",
	              profile_text(profile, profile->tracks.items[entry->track].name));
	add_attribute(otlp, &list, "wait", wait_kind_names[entry->wait]);
	add_attribute(otlp, &list, "type", profile_text(profile, entry->type));
	struct label_set labels = profile_labels(profile, entry);
	vector_each (label, &labels)
		add_attribute(otlp, &list, profile_text(profile, label->key),
		              profile_text(profile, label->value));
	protobuf_message(&sample, SAMPLE_ATTRIBUTES, &list);
	buffer_put_uleb(&list, value);
	protobuf_message(&sample, SAMPLE_VALUES, &list);
	protobuf_message(out, PROFILE_SAMPLES, &sample);
}

static void put_value_type(struct otlp *otlp, struct buffer *out, unsigned field, const char *type,
                           enum event_unit unit)
{
	CLEANUP(buffer_free) struct buffer message = {0};
	protobuf_number(&message, VALUE_TYPE, string(otlp, type));
	protobuf_number(&message, VALUE_UNIT, string(otlp, event_unit_name(unit)));
	protobuf_message(out, field, &message);
}

/* A profile has one sample type, so objects and their bytes are two. Pyroscope knows waits by their lack of a
 * period, and names any other profile after its period's type. */
static void put_profile(struct otlp *otlp, struct buffer *out, bool counts_objects)
{
	struct event event = otlp->parcel->event;
	const char *weight = event.kind == EVENT_CPU_TIME ? "cpu" : pprof_names[event.kind].weight ?: profile_text(otlp->profile, event.name);
	CLEANUP(buffer_free) struct buffer profile = {0};
	struct sample_sum all = {0};
	put_value_type(otlp, &profile, PROFILE_SAMPLE_TYPE,
	               counts_objects ? pprof_names[event.kind].count : weight,
	               counts_objects ? UNIT_COUNT : event.unit);
	vector_each (entry, &otlp->profile->entries) {
		put_sample(otlp, &profile, entry,
		           counts_objects ? (uint64_t)llround(entry->sum.objects) : entry->sum.weight);
		sum_add(&all, &entry->sum);
	}
	protobuf_fixed64(&profile, PROFILE_TIME, otlp->parcel->when.start);
	protobuf_number(&profile, PROFILE_DURATION, otlp->parcel->when.length);
	if (event.kind != EVENT_OFF_CPU) {
		put_value_type(otlp, &profile, PROFILE_PERIOD_TYPE,
		               event.unit == UNIT_BYTES ? "space" : weight, event.unit);
		protobuf_number(&profile, PROFILE_PERIOD, all.weight / MAX(all.samples, 1));
	}
	protobuf_message(out, GROUP_MEMBERS, &profile);
}

static void put_resource_profiles(struct otlp *otlp, struct buffer *request)
{
	CLEANUP(buffer_free) struct buffer of_resource = {0}, of_scope = {0}, owner = {0}, attribute = {0};
	vector_each (label, otlp->parcel->labels) {
		protobuf_text(&attribute, ATTRIBUTE_KEY, label->key);
		put_attribute_value(&attribute, label->value);
		protobuf_message(&owner, RESOURCE_ATTRIBUTES, &attribute);
	}
	protobuf_message(&of_resource, GROUP_OWNER, &owner);
	protobuf_text(&owner, SCOPE_NAME, PACKAGE_NAME);
	protobuf_text(&owner, SCOPE_VERSION, PACKAGE_VERSION);
	protobuf_message(&of_scope, GROUP_OWNER, &owner);
	put_profile(otlp, &of_scope, false);
	if (otlp->parcel->event.unit == UNIT_BYTES)
		put_profile(otlp, &of_scope, true);
	protobuf_message(&of_resource, GROUP_MEMBERS, &of_scope);
	protobuf_message(request, REQUEST_RESOURCE_PROFILES, &of_resource);
}

static void put_table(struct buffer *dictionary, enum table table, const struct intern_table *entries)
{
	CLEANUP(buffer_free) struct buffer entry = {0};
	protobuf_message(dictionary, table, &entry);
	for (uint32_t id = 1; id <= intern_count(entries); id++) {
		if (table == STRINGS) {
			protobuf_text(dictionary, table, intern_text(entries, id));
		} else {
			buffer_put(&entry, intern_key(entries, id).bytes, intern_key(entries, id).size);
			protobuf_message(dictionary, table, &entry);
		}
	}
}

static void encode(struct buffer *body, const struct parcel *parcel)
{
	struct otlp otlp = {parcel, parcel->profile};
	CLEANUP(buffer_free) struct buffer dictionary = {0};
	put_resource_profiles(&otlp, body);
	for (enum table table = MAPPINGS; table < TABLE_END; table++) {
		put_table(&dictionary, table, &otlp.tables[table]);
		intern_free(&otlp.tables[table]);
	}
	protobuf_message(body, REQUEST_DICTIONARY, &dictionary);
	vector_free(&otlp.location_of_site);
	gzip_in_place(body);
}

/* The answer's first field is a message, whose own first is the number of rejected profiles. */
static bool has_rejected(const struct buffer *answer)
{
	enum { FIRST_AS_MESSAGE = 0x0a, FIRST_AS_NUMBER = 0x08 };
	struct cursor bytes = cursor_over(answer->data, answer->size, false);
	return cursor_u8(&bytes) == FIRST_AS_MESSAGE && cursor_uleb(&bytes) &&
	       cursor_u8(&bytes) == FIRST_AS_NUMBER && cursor_uleb(&bytes);
}

const struct protocol otlp_protocol = {
	.name = "otlp",
	.path = "/v1development/profiles",
	.content_type = "application/x-protobuf",
	.body_is_gzipped = true,
	.service_key = "service.name",
	.host_key = "host.name",
	.container_key = "container.id",
	.encode = encode,
	.has_rejected = has_rejected,
};
