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
	const char *folder;
	struct outbox outbox;
	struct follower follower;
	struct windows windows;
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

/* What became of an object is written long after its sample, so following the recording cannot tell. */
static void push_live_objects(struct pushing *pushing)
{
	uint64_t start = clock_now(), cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
	CLEANUP(input_close) struct input input;
	struct windows snapshot = {&pushing->outbox, &input, start, pushing->pusher->window_length};
	struct error *error = input_open(&input, pushing->folder, &reading);
	for (const struct sample *sample; !error && (sample = input_next_sample(&input));)
		if (is_live(&input, sample))
			windows_add(&snapshot, sample);
	windows_finish(&snapshot, clock_now());
	error_free(error);
	pushing->next_live_pass =
		start +
		MAX(snapshot.length, PAUSE_PER_LIVE_PASS * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time));
}

static void use_pause(void *context)
{
	struct pushing *pushing = context;
	windows_advance(&pushing->windows, clock_now() - RECORDERS_LAG);
	if (pushing->pusher->sends_live_objects && clock_now() >= pushing->next_live_pass)
		push_live_objects(pushing);
}

static struct error *push_recording(const struct pusher *pusher, const char *folder, int recorder)
{
	struct pushing pushing = {
		pusher, folder, .follower = {.recorder = recorder, use_pause, &pushing},
		.windows = {&pushing.outbox, &pushing.follower.input, pusher->start, pusher->window_length},
		.next_live_pass = pusher->start + pusher->window_length};
	struct input *input = &pushing.follower.input;
	struct error *error = follower_open(&pushing.follower, folder, &reading);
	outbox_open(&pushing.outbox, &pusher->destination, pusher->report);
	for (const struct sample *sample; !error && (sample = input_next_sample(input));)
		if (!is_live(input, sample))
			windows_add(&pushing.windows, sample);
	windows_finish(&pushing.windows, clock_now());
	input_close(input);
	if (pusher->sends_live_objects)
		push_live_objects(&pushing);
	outbox_close(&pushing.outbox);
	return error;
}

/* It has the recorder's blocked signals, so Ctrl-C leaves it to send the last window. */
static _Noreturn void become_pusher(const struct pusher *pusher, const char *folder, int recorder)
{
	prctl(PR_SET_NAME, "jitstack-push");
	close_descriptors(STDERR_FILENO + 1, recorder);
	struct error *error = push_recording(pusher, folder, recorder);
	if (error)
		pusher->report("warning: cannot push: %s", error_into_text(error));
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

struct error *pusher_finish(struct pusher *pusher)
{
	int status = 0;
	if (!pusher->child)
		return NULL;
	close(pusher->pipe);
	waitpid(pusher->child, &status, 0);
	return status ? error_new(NULL, "pushing ended early, so the server lacks the rest of the recording")
	              : NULL;
}
