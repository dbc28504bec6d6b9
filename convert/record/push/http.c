#include "convert/record/push/http.h"

/* Its checks of types are macros, which do not suit calls through pointers. */
#define CURL_DISABLE_TYPECHECK
#include <arpa/inet.h>
#include <curl/curl.h>
#include <dlfcn.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "config.h"

enum { TIMEOUT_SECONDS = 10, KEPT_OF_ANSWER = 4096, LONGEST_RETRY_AFTER = 600 };

/* clang-format off */
#define EACH_FUNCTION(DO) \
	DO(easy_init) DO(easy_setopt) DO(easy_perform) DO(easy_getinfo) DO(easy_strerror) DO(slist_append) \
	DO(slist_free_all) DO(url) DO(url_set) DO(url_get) DO(url_cleanup) DO(free)
/* clang-format on */
#define DECLARE(name) typeof(curl_##name) *(name);
#define FIND(name) is_whole &= !!(curl.name = dlsym(library, "curl_" #name));

static struct {
	EACH_FUNCTION(DECLARE)
} curl;

struct error *http_load(void)
{
	void *library = dlopen("libcurl.so.4", RTLD_NOW);
	bool is_whole = library;
	if (library) {
		EACH_FUNCTION(FIND)
	}
	return is_whole ? NULL
	                : error_with_remedy(
				  error_new(NULL, "pushing needs libcurl: %s", dlerror()),
				  "install libcurl4 (Debian, Ubuntu) or libcurl (Fedora), 7.66 or later");
}

/* Empty if the URL lacks it. The caller frees it. */
static char *part_of(CURLU *url, CURLUPart which)
{
	char *part = NULL;
	curl.url_get(url, which, &part, 0);
	char *copy = xstrdup(part ?: "");
	curl.free(part);
	return copy;
}

static bool has_part(CURLU *url, CURLUPart which)
{
	AUTO_FREE char *part = part_of(url, which);
	return *part;
}

static bool is_loopback(const char *host)
{
	struct in_addr address;
	return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
	       (inet_pton(AF_INET, host, &address) &&
	        ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

static struct error *judge_url(struct http_url *url, CURLU *parts, const char *text)
{
	const char *host_on = text_after(text, "https://") ?: text_after(text, "http://");
	if (!host_on || *host_on == '/' || curl.url_set(parts, CURLUPART_URL, text, 0))
		return error_new(NULL,
		                 "the server's URL must look like http://HOST:PORT or https://HOST/PATH");
	if (has_part(parts, CURLUPART_USER) || has_part(parts, CURLUPART_PASSWORD) || strpbrk(text, "?#"))
		return error_with_remedy(
			error_new(
				NULL,
				"the server's URL must have no password and no query, since a recording stores its command line"),
			"pass a token in JITSTACK_PUSH_TOKEN");
	AUTO_FREE char *host = part_of(parts, CURLUPART_HOST);
	url->has_tls = text_after(text, "https://");
	url->is_loopback = is_loopback(host);
	return NULL;
}

struct error *http_parse_url(struct http_url *url, const char *text, const char *path)
{
	CURLU *parts = curl.url();
	if (!parts)
		alloc_fail();
	struct error *error = judge_url(url, parts, text);
	curl.url_cleanup(parts);
	AUTO_FREE char *base = xmemdup(text, strlen(text) - text_ends_with(text, "/"));
	url->text = xformat("%s%s", base, text_ends_with(base, path) ? "" : path);
	return error;
}

static size_t keep_start(const char *bytes, size_t one, size_t size, void *body)
{
	buffer_put(body, bytes, MIN(one * size, KEPT_OF_ANSWER - ((struct buffer *)body)->size));
	return one * size;
}

static int is_past_deadline(void *request, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                            curl_off_t sent)
{
	(void)to_get, (void)got, (void)to_send, (void)sent;
	return clock_now() >= *((const struct http_request *)request)->deadline;
}

static bool may_heal(CURLcode result)
{
	return result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_SSL_CACERT_BADFILE &&
	       result != CURLE_UNSUPPORTED_PROTOCOL;
}

static void set_options(CURL *handle, const struct http_request *request, struct curl_slist *headers,
                        struct buffer *answer)
{
	curl.easy_setopt(handle, CURLOPT_URL, request->url->text);
	/* A proxy would carry to another machine what was allowed in clear because it stays on this one. */
	if (request->url->is_loopback)
		curl.easy_setopt(handle, CURLOPT_NOPROXY, "*");
	curl.easy_setopt(handle, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->size);
	curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body->data);
	curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_start);
	curl.easy_setopt(handle, CURLOPT_WRITEDATA, answer);
	curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
	curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
	curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_past_deadline);
	curl.easy_setopt(handle, CURLOPT_XFERINFODATA, request);
	if (request->ca_file)
		curl.easy_setopt(handle, CURLOPT_CAINFO, request->ca_file);
}

struct http_answer http_post(const struct http_request *request)
{
	static CURL *handle; /* it keeps its connection open */
	struct http_answer answer = {0};
	/* Without this, curl waits for leave to send a large body. */
	struct curl_slist *headers = curl.slist_append(NULL, "Expect:");
	for (const char *const *header = request->headers; headers && *header; header++)
		headers = curl.slist_append(headers, *header);
	handle = handle ?: curl.easy_init();
	if (!handle || !headers)
		alloc_fail();
	set_options(handle, request, headers, &answer.body);
	CURLcode result = curl.easy_perform(handle);
	curl.slist_free_all(headers);
	if (result) {
		answer.failure = curl.easy_strerror(
			result == CURLE_ABORTED_BY_CALLBACK ? CURLE_OPERATION_TIMEDOUT : result);
		answer.may_heal = may_heal(result);
		return answer;
	}
	curl_off_t seconds = 0;
	curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &answer.status);
	curl.easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
	answer.retry_after = MIN(MAX(seconds, 0), LONGEST_RETRY_AFTER) * SECOND;
	return answer;
}
