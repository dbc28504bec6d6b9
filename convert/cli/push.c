#include "convert/cli/push.h"

#include "common/base/clock.h"

/* A longer window would be too old for Pyroscope by the time that it had been tried again. */
enum { USUAL_SECONDS = 10, MOST_SECONDS_OF_WINDOW = 600 };
enum { USUALLY_KEPT_SECONDS = 600 };
#define LEAST_SECONDS_OF_WINDOW 0.1

bool take_push_option(struct push_request *request, int option)
{
	if (option == OPTION_PUSH && request->server)
		exit(bad_usage(&record_command, "--push takes one server"));
	if (option == OPTION_PUSH)
		request->server = optarg;
	else if (option == OPTION_EVERY)
		request->pusher.window_length =
			(uint64_t)(SECOND * number_argument(&record_command, "the time between pushes",
		                                            optarg, LEAST_SECONDS_OF_WINDOW,
		                                            MOST_SECONDS_OF_WINDOW));
	else if (option == OPTION_PUSH_LABEL)
		vector_push(&request->labels, optarg);
	return option >= OPTION_PUSH && option < OPTION_AFTER_PUSH;
}

/* A recorder that pushes may run for ever. */
static void bound_folder(struct pusher *pusher, struct record_options *options)
{
	vector_each (event, &options->events)
		pusher->sends_live_objects |= event->kind == EVENT_LIVE;
	bool is_endless = !options->last && !options->duration;
	if (is_endless && options->keeps_stacks)
		say("warning: with --keep-stacks the whole recording is kept, so its folder grows without bound");
	else if (is_endless)
		options->last = USUALLY_KEPT_SECONDS * SECOND;
	pusher->has_parts = options->last;
}

void prepare_push(struct push_request *request, struct record_options *options)
{
	struct pusher *pusher = &request->pusher;
	if (!request->server && (request->labels.count || pusher->window_length))
		exit(bad_usage(&record_command, "--every and --label need --push"));
	if (!request->server)
		return;
	struct error *error = destination_init(&pusher->destination, request->server, &request->labels);
	if (error)
		exit(bad_usage(&record_command, "%s", error_into_text(error)));
	bound_folder(pusher, options);
	pusher->window_length = pusher->window_length ?: USUAL_SECONDS * SECOND;
	pusher->start = clock_now();
	pusher->report = say;
}

void start_push(struct push_request *request, const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	if (!request->server)
		return;
	destination_describe_process(&request->pusher.destination,
	                             options->command ? recorder->launch.pid : *recorder->pids.items,
	                             options->command ? *options->command : NULL);
	report(pusher_start(&request->pusher, recorder->folder.path));
}

void finish_push(struct push_request *request)
{
	pusher_finish(&request->pusher);
}

void push_request_free(struct push_request *request)
{
	destination_free(&request->pusher.destination);
	vector_free(&request->labels);
}
