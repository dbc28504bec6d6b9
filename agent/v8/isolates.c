#include "agent/v8/isolates.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "agent/v8/async_callers.h"
#include "agent/v8/heap/heap_sampler.h"
#include "agent/v8/listing.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

#define COMPLIANCE_TIMEOUT (5 * SECOND)
/* A listing holds up an isolate for one slice at a time, and lets it work in between. */
#define SLICE (20 * MILLISECOND)
#define REST (10 * MILLISECOND)

struct known_isolate {
	struct known_isolate *next;
	void *isolate;
	void *_Atomic environment; /* Node's; NULL until the isolate has first complied */
	atomic_uint applied_order;
	atomic_bool is_interrupted;
	_Atomic uint64_t last_slice_end;
	/* For the isolate's thread alone. */
	unsigned begun_order;
	struct listing listing;
	unsigned heap_order;
	struct heap_sampler *heap_sampler;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_isolate *known;
static const struct v8_host *_Atomic host;
/* Twice the number of orders so far, plus one if the last was to follow. */
static atomic_uint order;
/* The same for sampling allocations. */
static atomic_uint heap_order;
/* Set while isolates_follow is there to ask for the next slice. */
static atomic_bool is_slicing;

static struct known_isolate *find(const void *isolate)
{
	pthread_mutex_lock(&lock);
	struct known_isolate *entry = known;
	while (entry && entry->isolate != isolate)
		entry = entry->next;
	pthread_mutex_unlock(&lock);
	return entry;
}

static void begin_following(struct known_isolate *entry, unsigned round)
{
	listing_begin(&entry->listing, host, entry->isolate, round);
	if (host->can_observe_heap)
		async_callers_add_thread(host, entry->isolate, &entry->listing.roots);
}

static void stop_following(struct known_isolate *entry)
{
	host->set_event_handler(entry->isolate, 0, NULL);
	async_callers_remove_thread();
}

static void comply_for_heap(struct known_isolate *entry)
{
	unsigned latest = heap_order;
	if (entry->heap_order == latest)
		return;
	entry->heap_order = latest;
	heap_sampler_stop(entry->heap_sampler);
	entry->heap_sampler = latest & 1 ? heap_sampler_start(host, entry->isolate) : NULL;
}

/* On the isolate's thread, which alone frees its entry, and inside a HandleScope. */
static void comply(struct known_isolate *entry, uint64_t deadline)
{
	if (!entry->environment)
		entry->environment = host->environment_of(host->current_context(entry->isolate));
	comply_for_heap(entry);
	unsigned latest = order;
	if (entry->applied_order == latest)
		return;
	if (entry->begun_order != latest && (latest & 1))
		begin_following(entry, latest);
	else if (entry->begun_order != latest && (entry->begun_order & 1))
		stop_following(entry);
	entry->begun_order = latest;
	if (!(latest & 1) || listing_continue(&entry->listing, deadline))
		entry->applied_order = latest;
}

static void on_interrupt(void *isolate)
{
	struct known_isolate *entry = find(isolate);
	if (!entry)
		return;
	/* Cleared first, so that an order which comes meanwhile asks for an interrupt of its own. */
	entry->is_interrupted = false;
	entry->last_slice_end = clock_now() + SLICE;
	comply(entry, is_slicing ? entry->last_slice_end : UINT64_MAX);
	entry->last_slice_end = clock_now();
}

static void on_v8_interrupt(void *isolate, void *unused)
{
	on_interrupt(isolate);
}

/* V8's interrupt waits for JavaScript to run. Node's, which early releases of 18 lack, wakes the event loop
 * as well. */
static void interrupt(struct known_isolate *entry)
{
	if (atomic_exchange(&entry->is_interrupted, true))
		return;
	if (entry->environment && host->interrupt_environment)
		host->interrupt_environment(entry->environment, on_interrupt, entry->isolate);
	else
		host->request_interrupt(entry->isolate, on_v8_interrupt, NULL);
}

/* Node calls this as an environment ends, while its isolate is still whole. */
static void forget(void *argument)
{
	struct known_isolate *entry = argument;
	pthread_mutex_lock(&lock);
	struct known_isolate **link = &known;
	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	pthread_mutex_unlock(&lock);
	async_callers_remove_thread();
	heap_sampler_end_with_isolate(entry->heap_sampler);
	if (entry->begun_order & 1)
		listing_retract(&entry->listing);
	free(entry);
}

/* NULL if the isolate is none of Node's. */
static struct known_isolate *find_or_add(void *isolate)
{
	struct known_isolate *entry = find(isolate);
	if (entry || !isolate || !host->is_node || !host->event_loop(isolate) ||
	    !(entry = calloc(1, sizeof(*entry))))
		return entry;
	entry->isolate = isolate;
	host->add_cleanup_hook(isolate, forget, entry);
	pthread_mutex_lock(&lock);
	entry->next = known;
	known = entry;
	pthread_mutex_unlock(&lock);
	return entry;
}

void isolates_add_unmanaged(const struct v8_host *own_host, void *isolate)
{
	struct listing listing;
	/* This walks the heap. Node has asked for the same as it made each of its isolates. */
	if (own_host->use_detailed_positions)
		own_host->use_detailed_positions(isolate);
	listing_begin(&listing, own_host, isolate, 0);
	listing_continue(&listing, UINT64_MAX);
}

void isolates_add(const struct v8_host *own_host)
{
	host = own_host;
	struct known_isolate *entry = find_or_add(host->current_isolate());
	if (entry)
		comply(entry, UINT64_MAX);
	else
		isolates_add_unmanaged(host, host->current_isolate());
}

bool isolates_add_later(const struct v8_host *own_host)
{
	host = own_host;
	struct known_isolate *entry = find_or_add(host->current_isolate());
	if (entry && !entry->environment)
		interrupt(entry);
	return entry;
}

/* Interrupts those that have yet to comply, and have rested. Returns how many have yet to comply, and moves
 * `last_progress` up to the end of their latest slice. */
static size_t urge_isolates(uint64_t rest, uint64_t *last_progress)
{
	size_t behind = 0;
	pthread_mutex_lock(&lock);
	for (struct known_isolate *entry = known; entry; entry = entry->next) {
		uint64_t slice_end = entry->last_slice_end;
		if (entry->applied_order == order)
			continue;
		/* One that has not run since it was found cannot be woken, and complies before it runs again.
		 */
		behind += entry->environment != NULL;
		*last_progress = MAX(*last_progress, slice_end);
		if (!rest || clock_now() >= slice_end + rest)
			interrupt(entry);
	}
	pthread_mutex_unlock(&lock);
	return behind;
}

void isolates_follow(bool wanted)
{
	uint64_t last_progress = clock_now();
	is_slicing = wanted;
	order = (order | 1) + 1 + wanted;
	while (wanted && urge_isolates(REST, &last_progress) &&
	       clock_nap_until(last_progress + COMPLIANCE_TIMEOUT))
		continue;
	is_slicing = false;
	urge_isolates(0, &last_progress);
}

void isolates_sample_heaps(bool wanted)
{
	heap_order = (heap_order | 1) + 1 + wanted;
	pthread_mutex_lock(&lock);
	for (struct known_isolate *entry = known; entry; entry = entry->next)
		interrupt(entry);
	pthread_mutex_unlock(&lock);
}
