/* How a kind of server takes a profile. Adding one is a `struct protocol` and a row in protocol.c. */
#pragma once

#include "convert/profile/profile.h"

struct push_label {
	char *key, *value;
};

struct push_labels {
	struct push_label *items;
	size_t count, capacity;
};

/* The samples of one event in one window. Encoding may add strings to the profile. */
struct parcel {
	struct profile *profile;
	struct event event;
	struct time_range when; /* since 1970 */
	const struct push_labels *labels;
};

struct protocol {
	const char *name;
	const char *path; /* below the server's URL */
	const char *content_type;
	bool body_is_gzipped;
	/* Its keys for the conventional labels. Where they have no dots, the user's keys lose theirs. */
	const char *service_key, *host_key, *container_key;
	void (*encode)(struct buffer *body, const struct parcel *parcel);
	/* For an answer of success that may yet say that the profile was not taken. May be NULL. */
	bool (*has_rejected)(const struct buffer *answer);
};

extern const struct protocol pyroscope_protocol, parca_protocol, otlp_protocol;

/* NULL if there is none of that name. */
const struct protocol *protocol_by_name(const char *name);
/* Replaces the bytes with their gzipped form. */
void gzip_in_place(struct buffer *bytes);
