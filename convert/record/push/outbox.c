#include "convert/record/push/outbox.h"

#include <inttypes.h>

#include "common/base/clock.h"
#include "convert/write/numbers.h"

enum { LARGEST_QUEUE = 32 << 20, SHOWN_OF_ANSWER = 200 };
/* Pyroscope refuses a profile that is over an hour old. */
#define LONGEST_STAY (50 * 60 * SECOND)
#define FIRST_BACKOFF (500 * MILLISECOND)
#define LONGEST_BACKOFF (30 * SECOND)
#define TIME_TO_CLOSE (5 * SECOND)

enum outcome { SENT, REFUSED, POSTPONED };

/* One line for each run of the same failure. What follows a comma is the server's text, which may differ each
 * time. Takes the failure over. */
static void report_failure(struct outbox *outbox, char *failure, enum outcome outcome)
{
	if (!outbox->last_failure || strncmp(outbox->last_failure, failure, strcspn(failure, ",")) != 0)
		outbox->report("warning: cannot push to %s: %s; %s", outbox->destination->url.text, failure,
		               outcome == POSTPONED ? "trying again" : "the profile is dropped");
	free(outbox->last_failure);
	outbox->last_failure = failure;
}

static bool may_retry(const struct http_answer *answer)
{
	enum { TOO_MANY_REQUESTS = 429, BAD_GATEWAY = 502, GATEWAY_TIMEOUT = 504 };
	return answer->may_heal || answer->status == TOO_MANY_REQUESTS ||
	       (answer->status >= BAD_GATEWAY && answer->status <= GATEWAY_TIMEOUT);
}

static char *describe_failure(struct http_answer *answer)
{
	if (answer->failure)
		return xstrdup(answer->failure);
	if (http_has_succeeded(answer))
		return xstrdup("the server has rejected the profile");
	const char *text = buffer_string(&answer->body) ?: "";
	int length = (int)MIN(strcspn(text, "\r\n"), SHOWN_OF_ANSWER);
	return xformat("HTTP status %ld%s%.*s", answer->status, length ? ", " : "", length, text);
}

static enum outcome try_to_send(struct outbox *outbox, const struct buffer *body, uint64_t *retry_after)
{
	const struct protocol *protocol = outbox->destination->protocol;
	struct http_answer answer = {0};
	struct error *error = destination_post(outbox->destination, body, &outbox->deadline, &answer);
	enum outcome outcome = error || may_retry(&answer) ? POSTPONED : REFUSED;
	if (http_has_succeeded(&answer) && !(protocol->has_rejected && protocol->has_rejected(&answer.body)))
		outcome = SENT;
	if (outcome != SENT) {
		report_failure(outbox, error ? error_into_text(error) : describe_failure(&answer), outcome);
	} else if (outbox->last_failure) {
		pthread_mutex_lock(&outbox->lock);
		uint64_t dropped = outbox->dropped;
		pthread_mutex_unlock(&outbox->lock);
		outbox->report("the server takes profiles again; %" PRIu64 " dropped so far", dropped);
		free(outbox->last_failure);
		outbox->last_failure = NULL;
	}
	*retry_after = answer.retry_after;
	buffer_free(&answer.body);
	return outcome;
}

/* With the lock held. */
static struct letter take_oldest(struct outbox *outbox)
{
	struct letter oldest = *outbox->letters.items;
	memmove(outbox->letters.items, outbox->letters.items + 1, --outbox->letters.count * sizeof(oldest));
	outbox->size -= oldest.body.size;
	return oldest;
}

/* Closing cuts the backoff short, since the server may be back, but not the pause that it asked for. Returns
 * false if the outbox will have closed by then. */
static bool wait_to_retry(struct outbox *outbox, uint64_t backoff, uint64_t retry_after)
{
	uint64_t start = clock_now();
	pthread_mutex_lock(&outbox->lock);
	uint64_t end;
	for (uint64_t now = start;; now = clock_now()) {
		end = start +
		      MAX(retry_after, outbox->deadline == UINT64_MAX ? backoff : MIN(backoff, SECOND));
		if (now >= end || end >= outbox->deadline)
			break;
		struct timespec until = clock_timespec(clock_read(CLOCK_MONOTONIC) + end - now);
		pthread_cond_timedwait(&outbox->has_changed, &outbox->lock, &until);
	}
	pthread_mutex_unlock(&outbox->lock);
	return end < outbox->deadline;
}

/* The backoff is random in part, so that a fleet does not come back all at once. */
static enum outcome deliver(struct outbox *outbox, const struct letter *letter)
{
	for (uint64_t backoff = FIRST_BACKOFF, retry_after;; backoff = MIN(2 * backoff, LONGEST_BACKOFF)) {
		if (clock_now() - letter->time > LONGEST_STAY)
			return REFUSED;
		enum outcome outcome = try_to_send(outbox, &letter->body, &retry_after);
		if (outcome != POSTPONED ||
		    !wait_to_retry(outbox, backoff + (uint64_t)(drand48() * (double)backoff / 2),
		                   retry_after))
			return outcome;
	}
}

static void *send_letters(void *context)
{
	struct outbox *outbox = context;
	pthread_mutex_lock(&outbox->lock);
	for (enum outcome outcome = SENT; outcome != POSTPONED;) {
		while (!outbox->letters.count && outbox->deadline == UINT64_MAX)
			pthread_cond_wait(&outbox->has_changed, &outbox->lock);
		if (!outbox->letters.count || clock_now() >= outbox->deadline)
			break;
		struct letter letter = take_oldest(outbox);
		pthread_mutex_unlock(&outbox->lock);
		outcome = deliver(outbox, &letter);
		buffer_free(&letter.body);
		pthread_mutex_lock(&outbox->lock);
		++*(outcome == SENT ? &outbox->sent : &outbox->dropped);
	}
	pthread_mutex_unlock(&outbox->lock);
	return NULL;
}

void outbox_open(struct outbox *outbox, const struct destination *destination, push_reporter *report)
{
	*outbox = (struct outbox){destination, report, .deadline = UINT64_MAX,
	                          .lock = PTHREAD_MUTEX_INITIALIZER};
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&outbox->has_changed, &attributes);
	srand48((long)clock_now());
	if (pthread_create(&outbox->thread, NULL, send_letters, outbox))
		alloc_fail();
}

static void drop_oldest(struct outbox *outbox)
{
	struct letter oldest = take_oldest(outbox);
	buffer_free(&oldest.body);
	outbox->dropped++;
}

void outbox_add(struct outbox *outbox, struct buffer body)
{
	if (body.failed)
		alloc_fail();
	pthread_mutex_lock(&outbox->lock);
	vector_push(&outbox->letters, (struct letter){body, clock_now()});
	for (outbox->size += body.size; outbox->size > LARGEST_QUEUE;)
		drop_oldest(outbox);
	pthread_cond_signal(&outbox->has_changed);
	pthread_mutex_unlock(&outbox->lock);
}

void outbox_close(struct outbox *outbox)
{
	pthread_mutex_lock(&outbox->lock);
	outbox->deadline = clock_now() + TIME_TO_CLOSE;
	pthread_cond_signal(&outbox->has_changed);
	pthread_mutex_unlock(&outbox->lock);
	pthread_join(outbox->thread, NULL);
	while (outbox->letters.count)
		drop_oldest(outbox);
	outbox->report("%" PRIu64 " profile%s pushed, %" PRIu64 " dropped", outbox->sent,
	               plural(outbox->sent), outbox->dropped);
	vector_free(&outbox->letters);
	free(outbox->last_failure);
}
