#include "convert/record/push/destination.h"

#include <ctype.h>
#include <sys/utsname.h>

#include "common/base/text.h"
#include "convert/read/proc.h"
#include "convert/write/numbers.h"

/* Pyroscope's limits. Of its 30 labels, the rest are for the conventional ones, the samples' and its own. */
enum { MOST_LABELS = 16, LONGEST_KEY = 1024 };
enum { CONTAINER_ID_DIGITS = 64 };

static struct secret take_secret(const char *variable)
{
	AUTO_FREE char *for_file = xformat("%s_FILE", variable);
	const char *value = getenv(variable) ?: "", *file = getenv(for_file) ?: "";
	struct secret secret = {variable, xstrdup(value), *file && !*value ? xstrdup(file) : NULL};
	unsetenv(variable);
	unsetenv(for_file);
	return secret;
}

/* The text is empty if there is no such secret. The caller frees it. */
static struct error *read_secret(const struct secret *secret, char **text)
{
	size_t size = strlen(secret->value);
	struct error *error =
		secret->file ? file_read_text(secret->file, "a credential", 1, text, &size) : NULL;
	if (error)
		return error;
	*text = *text ?: xstrdup(secret->value);
	while (size && isspace((unsigned char)(*text)[size - 1]))
		(*text)[--size] = '\0';
	for (size_t i = 0; i < size; i++)
		if (iscntrl((unsigned char)(*text)[i]))
			return error_new(secret->file, "%s must be one line of text", secret->variable);
	return NULL;
}

/* Each header stays NULL if there is nothing for it. The caller frees them. */
static struct error *make_credentials(const struct destination *destination, char **authorization,
                                      char **scope)
{
	AUTO_FREE char *token = NULL, *user = NULL, *tenant = NULL;
	struct error *error = read_secret(&destination->token, &token) ?: read_secret(&destination->user, &user) ?: read_secret(&destination->tenant, &tenant);
	if (error)
		return error;
	if (*token && !destination->url.has_tls && !destination->url.is_loopback)
		return error_with_remedy(
			error_new(NULL, "over http, the token would cross the network unencrypted"),
			"use https");
	if (*user) {
		CLEANUP(buffer_free) struct buffer encoded = {0};
		AUTO_FREE char *pair = xformat("%s:%s", user, token);
		put_base64(&encoded, (const uint8_t *)pair, strlen(pair));
		*authorization = xformat("Authorization: Basic %s", buffer_string(&encoded));
	} else if (*token) {
		*authorization = xformat("Authorization: Bearer %s", token);
	}
	*scope = *tenant ? xformat("X-Scope-OrgID: %s", tenant) : NULL;
	return NULL;
}

static bool has_label(const struct destination *destination, const char *key)
{
	vector_each (label, &destination->labels)
		if (text_equal(label->key, key))
			return true;
	return false;
}

bool is_valid_label_key(const char *key)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
	return isalpha((unsigned char)*key) && !key[strspn(key, allowed)] && strlen(key) <= LONGEST_KEY;
}

/* So `service_name` and `service.name` both name the service, whatever the server. The caller frees it. */
static char *spell_key(const struct protocol *protocol, const char *given)
{
	char *key = xstrdup(text_equal(given, "service_name") ? protocol->service_key : given);
	for (char *dot; !strchr(protocol->service_key, '.') && (dot = strchr(key, '.'));)
		*dot = '_';
	return key;
}

static struct error *add_users_label(struct destination *destination, const char *text)
{
	const char *equals = strchrnul(text, '=');
	AUTO_FREE char *given = xmemdup(text, equals - text), *key = spell_key(destination->protocol, given);
	if (!*equals || !equals[1] || strlen(equals + 1) > LONGEST_LABEL_VALUE)
		return error_new(NULL, "the label %s needs a value, of up to %d bytes: --label KEY=VALUE",
		                 given, LONGEST_LABEL_VALUE);
	if (!is_valid_label_key(key))
		return error_new(
			NULL,
			"a label's key starts with a letter and has only letters, digits, _ and ., unlike '%s'",
			given);
	if (has_label(destination, key))
		return error_new(NULL, "the label %s is given twice", key);
	if (destination->labels.count == MOST_LABELS)
		return error_new(NULL, "there are more than %d labels", MOST_LABELS);
	vector_push(&destination->labels, (struct push_label){xstrdup(key), xstrdup(equals + 1)});
	return NULL;
}

static struct error *check_files(const struct destination *destination)
{
	AUTO_FREE char *authorization = NULL, *scope = NULL;
	CLEANUP(file_close) struct file ca = {0};
	return make_credentials(destination, &authorization, &scope)
	               ?: destination->url.has_tls && destination->ca_file
	                  ? file_open(&ca, destination->ca_file)
	                  : NULL;
}

struct error *destination_init(struct destination *destination, const char *text,
                               const struct name_list *labels)
{
	const char *plus = strchrnul(text, '+'),
		   *ca_file = getenv("JITSTACK_PUSH_CA_FILE") ?: getenv("SSL_CERT_FILE");
	AUTO_FREE char *kind = xmemdup(text, plus - text);
	*destination = (struct destination){
		protocol_by_name(kind), .token = take_secret("JITSTACK_PUSH_TOKEN"),
		.user = take_secret("JITSTACK_PUSH_USER"), .tenant = take_secret("JITSTACK_PUSH_TENANT"),
		.ca_file = ca_file && *ca_file ? xstrdup(ca_file) : NULL};
	if (!destination->protocol || !*plus)
		return error_new(NULL, "--push takes pyroscope+URL, parca+URL or otlp+URL");
	struct error *error = http_load() ?: http_parse_url(&destination->url, plus + 1, destination->protocol->path) ?: check_files(destination);
	vector_each (label, labels)
		error = error ?: add_users_label(destination, *label);
	return error;
}

static void add_conventional_label(struct destination *destination, const char *key, const char *value,
                                   size_t length)
{
	if (length && !has_label(destination, key))
		vector_push(
			&destination->labels,
			(struct push_label){xstrdup(key), xmemdup(value, MIN(length, LONGEST_LABEL_VALUE))});
}

/* Docker, containerd and CRI-O all put the id into the name of the container's cgroup. */
static const char *find_container_id(const char *cgroups)
{
	for (size_t digits; *cgroups; cgroups += MAX(digits, 1))
		if ((digits = strspn(cgroups, "0123456789abcdef")) == CONTAINER_ID_DIGITS)
			return cgroups;
	return NULL;
}

void destination_describe_process(struct destination *destination, int32_t pid, const char *program)
{
	const struct protocol *protocol = destination->protocol;
	struct proc_status status;
	struct utsname host;
	AUTO_FREE char *cgroups = proc_read(pid, "cgroup", NULL);
	const char *container = find_container_id(cgroups ?: ""),
		   *service = getenv("OTEL_SERVICE_NAME") ?: "";
	if (!*service)
		service = program                          ? path_last_part(program)
		          : proc_read_status(pid, &status) ? status.name
		                                           : "";
	service = *service ? service : "unknown_service";
	uname(&host);
	add_conventional_label(destination, protocol->service_key, service, strlen(service));
	add_conventional_label(destination, protocol->host_key, host.nodename, strlen(host.nodename));
	add_conventional_label(destination, protocol->container_key, container,
	                       container ? CONTAINER_ID_DIGITS : 0);
}

struct error *destination_post(const struct destination *destination, const struct buffer *body,
                               const _Atomic uint64_t *deadline, struct http_answer *answer)
{
	AUTO_FREE char *type = xformat("Content-Type: %s", destination->protocol->content_type),
		       *authorization = NULL, *scope = NULL;
	struct error *error = make_credentials(destination, &authorization, &scope);
	if (error)
		return error;
	const char *wanted[] = {type,
	                        destination->protocol->body_is_gzipped ? "Content-Encoding: gzip" : NULL,
	                        authorization, scope};
	const char *headers[ARRAY_SIZE(wanted) + 1] = {0};
	for (size_t i = 0, count = 0; i < ARRAY_SIZE(wanted); i++)
		if (wanted[i])
			headers[count++] = wanted[i];
	*answer = http_post(
		&(struct http_request){&destination->url, body, headers, destination->ca_file, deadline});
	if ((authorization || scope) && !http_has_succeeded(answer))
		answer->body.size = 0;
	return NULL;
}

static void secret_free(struct secret *secret)
{
	free(secret->value);
	free(secret->file);
}

void destination_free(struct destination *destination)
{
	vector_each (label, &destination->labels) {
		free(label->key);
		free(label->value);
	}
	vector_free(&destination->labels);
	secret_free(&destination->token);
	secret_free(&destination->user);
	secret_free(&destination->tenant);
	free(destination->url.text);
	free(destination->ca_file);
}
