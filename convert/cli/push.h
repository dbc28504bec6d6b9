/* The options of `jitstack record` that push its profiles to a server. */
#pragma once

#include "convert/cli/cli.h"
#include "convert/record/push/pusher.h"
#include "convert/record/recorder.h"

enum { OPTION_PUSH = OPTION_FIRST_OWN, OPTION_EVERY, OPTION_PUSH_LABEL, OPTION_AFTER_PUSH };
/* clang-format off */
#define PUSH_OPTIONS \
	{"push", required_argument, NULL, OPTION_PUSH}, \
	{"every", required_argument, NULL, OPTION_EVERY}, \
	{"label", required_argument, NULL, OPTION_PUSH_LABEL}
#define PUSH_OPTIONS_HELP \
	"      --push KIND+URL     also send profiles to a server; KIND is pyroscope, parca or otlp.\n" \
	"                          Without -d or --last, the folder then keeps the last 10 minutes\n" \
	"      --every SECONDS     how long each of those profiles is (default: 10)\n" \
	"      --label KEY=VALUE   a label for them, such as service_name=shop; may be repeated\n"
/* clang-format on */

/* Zeroed, it pushes nothing. */
struct push_request {
	const char *server;
	struct name_list labels;
	struct pusher pusher;
};

/* False if it is none of PUSH_OPTIONS. */
bool take_push_option(struct push_request *request, int option);
/* Call before the command starts. Exits if the options make no sense. It may set `last`. */
void prepare_push(struct push_request *request, struct record_options *options);
/* Call once the recorder has started, and once it has run. A failure is reported, and the recording goes on.
 */
void start_push(struct push_request *request, const struct recorder *recorder);
void finish_push(struct push_request *request);
void push_request_free(struct push_request *request);
