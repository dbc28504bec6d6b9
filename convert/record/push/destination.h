/* Where profiles are pushed, and under which labels and credentials. */
#pragma once

#include "convert/record/push/http.h"
#include "convert/record/push/protocol.h"

/* From the variable, or else from the file that VARIABLE_FILE names, which is read anew for each request. */
struct secret {
	const char *variable;
	char *value, *file;
};

/* These are within what each server takes. */
enum { LONGEST_LABEL_VALUE = 2048 };
bool is_valid_label_key(const char *key);

struct destination {
	const struct protocol *protocol;
	struct http_url url;
	struct push_labels labels;
	struct secret token, user, tenant;
	char *ca_file;
};

/* `text` is KIND+URL, and each label KEY=VALUE. It takes the credentials out of the environment, so that a
 * command does not inherit them. Free it whether or not this succeeds. */
struct error *destination_init(struct destination *destination, const char *text,
                               const struct name_list *labels);
/* Adds the labels for service, host and container that the user has not given. `program` may be NULL for the
 * process's own name. */
void destination_describe_process(struct destination *destination, int32_t pid, const char *program);
/* An error means that the credentials cannot be read, and nothing was sent. If there are any, the body of a
 * failure is emptied, since it might repeat them. */
struct error *destination_post(const struct destination *destination, const struct buffer *body,
                               const _Atomic uint64_t *deadline, struct http_answer *answer);
void destination_free(struct destination *destination);
