#include "convert/cli/push.h"

#include "common/base/clock.h"

/* A longer window would be too old for Pyroscope by the time that it had been tried again. */
enum { USUAL_SECONDS = 10, MOST_SECONDS_OF_WINDOW = 600 };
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

void prepare_push(struct push_request *request)
{
	struct pusher *pusher = &request->pusher;
	if (!request->server && (request->labels.count || pusher->window_length))
		exit(bad_usage(&record_command, "--every and --label need --push"));
	struct error *error =
		request->server ? destination_init(&pusher->destination, request->server, &request->labels)
				: NULL;
	if (error)
		exit(bad_usage(&record_command, "%s", error_into_text(error)));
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
	vector_each (event, &options->events)
		request->pusher.sends_live_objects |= event->kind == EVENT_LIVE;
	report(pusher_start(&request->pusher, recorder->folder.path));
}

void finish_push(struct push_request *request)
{
	report(pusher_finish(&request->pusher));
}

void push_request_free(struct push_request *request)
{
	destination_free(&request->pusher.destination);
	vector_free(&request->labels);
}
