#include "convert/record/push/pusher.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/record/attach/guardian.h"
#include "convert/record/push/follower.h"
#include "convert/record/push/windows.h"

/* By then the recorder has nearly always written a window's samples. */
#define RECORDERS_LAG (2 * SECOND)
/* The live objects take a pass over the whole recording, so they are sent only as often as costs 2% of a
 * core. */
enum { PAUSE_PER_LIVE_PASS = 50 };

struct pushing {
	const struct pusher *pusher;
	struct outbox outbox;
	struct follower follower;
	struct windows windows, snapshots; /* the second for live objects */
	uint64_t next_live_pass;
};

/* Debug files can take more time and memory than an always-on recorder may. */
static const struct input_options reading = {.session.needs = {true, DETAIL_EMBEDDED},
                                             .selection.hides_idle = true,
                                             .shaping.plumbing = PLUMBING_FOLDED};

static bool is_live(const struct input *input, const struct sample *sample)
{
	return events_find(input->events, sample->event).kind == EVENT_LIVE;
}

static void report_error(const struct pusher *pusher, struct error *error)
{
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		pusher->report("warning: cannot push: %s", text);
}

/* What became of an object is written long after its sample, so following the recording cannot tell. */
static void push_live_objects(struct pushing *pushing)
{
	uint64_t start = clock_now(), cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
	CLEANUP(input_close) struct input input;
	struct windows *snapshots = &pushing->snapshots;
	struct error *error = input_open(&input, pushing->follower.folder, &reading);
	snapshots->input = &input;
	snapshots->start = start;
	for (const struct sample *sample; !error && (sample = input_next_sample(&input));)
		if (is_live(&input, sample))
			windows_add(snapshots, sample);
	windows_end_input(snapshots);
	windows_flush(snapshots, clock_now());
	report_error(pushing->pusher, error);
	pushing->next_live_pass =
		start + MAX(snapshots->length,
	                    PAUSE_PER_LIVE_PASS * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time));
}

static void use_pause(void *context)
{
	struct pushing *pushing = context;
	windows_advance(&pushing->windows, clock_now() - RECORDERS_LAG);
	if (pushing->pusher->sends_live_objects && clock_now() >= pushing->next_live_pass)
		push_live_objects(pushing);
}

static void push_input(struct pushing *pushing, struct input *input)
{
	pushing->windows.input = input;
	for (const struct sample *sample; (sample = input_next_sample(input));)
		if (!is_live(input, sample))
			windows_add(&pushing->windows, sample);
	windows_end_input(&pushing->windows);
}

static void push_recording(const struct pusher *pusher, const char *folder, int recorder)
{
	struct pushing pushing = {
		pusher, .follower = {folder, pusher->has_parts, &reading, recorder, use_pause, &pushing},
		.windows = {&pushing.outbox, NULL, pusher->start, pusher->window_length},
		.snapshots = {&pushing.outbox, .length = pusher->window_length},
		.next_live_pass = pusher->start + pusher->window_length};
	struct follower *follower = &pushing.follower;
	struct error *error = NULL;
	outbox_open(&pushing.outbox, &pusher->destination, pusher->report);
	while (follower_open_next(follower, &error))
		push_input(&pushing, &follower->input);
	follower_close(follower);
	report_error(pusher, error);
	windows_flush(&pushing.windows, clock_now());
	if (pusher->sends_live_objects)
		push_live_objects(&pushing);
	if (follower->missed_parts)
		pusher->report(
			"warning: %u of the recording's parts were deleted before they could be pushed; raise --last",
			follower->missed_parts);
	outbox_close(&pushing.outbox);
	windows_free(&pushing.windows);
	windows_free(&pushing.snapshots);
}

/* It has the recorder's blocked signals, so Ctrl-C leaves it to send the last window. The work is a
 * grandchild's, so that its death is told at once, and not when a recording of months ends. */
static _Noreturn void become_pusher(const struct pusher *pusher, const char *folder, int recorder)
{
	int status = 0;
	prctl(PR_SET_NAME, "jitstack-push");
	close_descriptors(STDERR_FILENO + 1, recorder);
	pid_t worker = fork();
	if (!worker)
		push_recording(pusher, folder, recorder);
	else if (worker < 0 || waitpid(worker, &status, 0) < 0 || status)
		report_error(pusher,
		             error_new(NULL, "its process has died, so the server gets no more profiles"));
	_exit(0);
}

struct error *pusher_start(struct pusher *pusher, const char *folder)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_from_errno(NULL, "cannot start pushing");
	AUTO_CLOSE int reader = ends[0], writer = ends[1];
	pid_t child = fork();
	if (child < 0)
		return error_from_errno(NULL, "cannot start pushing");
	if (!child)
		become_pusher(pusher, folder, reader);
	pusher->child = child;
	pusher->pipe = fd_take(&writer);
	return NULL;
}

void pusher_finish(struct pusher *pusher)
{
	if (!pusher->child)
		return;
	close(pusher->pipe);
	waitpid(pusher->child, NULL, 0);
}
