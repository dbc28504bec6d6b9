/* HTTP, through libcurl. That is loaded only when it is needed, since the thirty libraries that it brings
 * would slow the start of every command. Call http_load first, and http_post from one thread only. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct error *http_load(void);

struct http_url {
	char *text; /* with the path; the caller frees it */
	bool has_tls, is_loopback;
};

/* Adds `path` to the URL, unless that ends so already. No error repeats the URL, which may hold a password.
 */
struct error *http_parse_url(struct http_url *url, const char *text, const char *path);

struct http_request {
	const struct http_url *url;
	const struct buffer *body;
	const char *const *headers; /* ends in NULL */
	const char *ca_file;        /* NULL for the system's */
	/* A time by clock_now at which to give up. Another thread may bring it forward. */
	const _Atomic uint64_t *deadline;
};

struct http_answer {
	long status;          /* 0 if there was no answer */
	const char *failure;  /* then why */
	bool may_heal;        /* that is the network's doing, and not a certificate's */
	uint64_t retry_after; /* in nanoseconds; 0 if it does not say */
	struct buffer body;   /* its start; the caller frees it */
};

/* It verifies TLS, and follows no redirection, which could take a token elsewhere. */
struct http_answer http_post(const struct http_request *request);

static inline bool http_has_succeeded(const struct http_answer *answer)
{
	return answer->status / 100 == 2;
}
