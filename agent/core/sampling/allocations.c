#include "agent/core/sampling/allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "agent/core/sampling/pool_writer.h"
#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/control/allocation_pool.h"

/* Each sample lengthens the interval by one part in so many, and the time in which one sample is due takes
 * that back. So the rate settles at the wanted one, and a burst costs a few hundred samples. */
enum { INERTIA = 64 };
/* The interval is kept in fractions of the runtime's unit, or a short one could not grow. */
enum { FRACTIONS = 256 };
enum { THINNING_BEGINS = MOST_TRACKED_OBJECTS / 2, THINNING_IS_DONE = THINNING_BEGINS / 8 * 7 };

static struct {
	const struct allocation_source *source; /* set while it runs */
	sample_companion *companion;
	bool tracks_objects;
	struct pool_writer pool;
	atomic_bool is_open;
	atomic_uint callers;
	_Atomic uint64_t interval;
	uint64_t most_interval, last_tick, last_cpu_time;

	uint64_t round;
	_Atomic uint64_t next_id;
	atomic_uint tracked, halvings;
	atomic_bool is_thinning;
} state;

uint64_t allocation_interval(void)
{
	return state.interval / FRACTIONS;
}

/* 1 - e^-x, for x of at least 0, since agents do not link libm. Doubling x turns a chance p into p(2 - p). */
static double chance_of_a_hit(double x)
{
	enum { DOUBLINGS = 16 };
	double small = MIN(x, 64.0) / (1 << DOUBLINGS), chance = small * (1 - small / 2);
	for (int i = 0; i < DOUBLINGS; i++)
		chance *= 2 - chance;
	return chance;
}

struct allocation allocation_of_size(uint64_t size, uint64_t interval)
{
	double bytes = (double)MAX(size, 1), objects = 1 / chance_of_a_hit(bytes / (double)MAX(interval, 1));
	return (struct allocation){bytes * objects, objects};
}

/* Each record about an object has its id, then a text that may be empty, and ends in one byte. */
static void journal_object(enum journal_record_kind kind, uint64_t id, const char *text, uint8_t last)
{
	int host_errno = errno;
	uint8_t bytes[JITDUMP_RECORD_HEADER_SIZE + sizeof(struct allocation_facts)];
	struct buffer record = buffer_over(bytes, sizeof(bytes));
	size_t start = record_begin(&record, kind, clock_now());
	buffer_put_u64(&record, id);
	buffer_put(&record, text, strnlen(text, LONGEST_ALLOCATED_TYPE));
	buffer_put_u8(&record, last);
	record_end(&record, start);
	writer_journal_from_handler(&record);
	errno = host_errno;
}

static bool is_of_this_round(uint64_t id)
{
	return state.is_open && id >> JOURNAL_OBJECT_ROUND_SHIFT == state.round;
}

bool allocation_is_tracked(uint64_t id)
{
	return is_of_this_round(id) && id % (1ULL << state.halvings) == 0;
}

/* Halves the share of ids that are tracked, among the earlier ones too. That starts below the limit, since
 * the runtime's agent takes a moment to forget the others. */
static void thin_out(uint64_t id)
{
	if (state.halvings + 1 < JOURNAL_OBJECT_ROUND_SHIFT && !atomic_exchange(&state.is_thinning, true))
		journal_object(JOURNAL_THINNING, id, "", ++state.halvings);
}

static bool choose_for_tracking(uint64_t id)
{
	if (!state.tracks_objects || !allocation_is_tracked(id))
		return false;
	unsigned tracked = ++state.tracked;
	if (tracked > THINNING_BEGINS)
		thin_out(id);
	if (tracked <= MOST_TRACKED_OBJECTS)
		return true;
	state.tracked--;
	return false;
}

void allocation_note_type(uint64_t id, const char *type)
{
	if (is_of_this_round(id))
		journal_object(JOURNAL_OBJECT_TYPE, id, type, '\0');
}

void allocation_note_merged(uint64_t id)
{
	if (is_of_this_round(id))
		journal_object(JOURNAL_OBJECT_IS_MERGED, id, "", true);
}

void allocation_promoted(uint64_t id)
{
	if (allocation_is_tracked(id))
		journal_object(JOURNAL_OBJECT_FATE, id, "", JOURNAL_OBJECT_PROMOTED);
}

void allocation_survived(uint64_t id)
{
	if (allocation_is_tracked(id))
		journal_object(JOURNAL_OBJECT_FATE, id, "", JOURNAL_OBJECT_SURVIVED);
}

void allocation_forget(uint64_t id, bool had_survived)
{
	if (!is_of_this_round(id))
		return;
	if (had_survived && allocation_is_tracked(id))
		journal_object(JOURNAL_OBJECT_FATE, id, "", JOURNAL_OBJECT_FREED);
	if (--state.tracked < THINNING_IS_DONE)
		state.is_thinning = false;
}

/* The context is of this function's own frame, so that frame must last until the companion is done. */
__attribute__((noinline)) static void add_to_pool(uint64_t weight, struct allocation_facts *facts,
                                                  const char *text)
{
	int host_errno = errno;
	ucontext_t context = {0};
	context_capture(&context);
	memcpy(facts->type, text, strnlen(text, LONGEST_ALLOCATED_TYPE));
	state.callers++;
	if (state.is_open &&
	    pool_writer_add(&state.pool, &context, weight, false, (struct iovec){facts, sizeof(*facts)}) &&
	    weight != ALLOCATION_MESSAGE_WEIGHT && state.companion)
		state.companion(&context, false);
	state.callers--;
	errno = host_errno;
}

struct sampled_object allocation_sample(const struct allocation *allocation)
{
	if (!state.is_open)
		return (struct sampled_object){0};
	/* Threads may undo each other's step, which only slows the adjustment. */
	uint64_t interval = state.interval;
	state.interval = MIN(interval + interval / INERTIA, state.most_interval);
	uint64_t id = state.next_id++;
	struct allocation_facts facts = {id, allocation->objects, choose_for_tracking(id)};
	add_to_pool((uint64_t)MAX(allocation->bytes + 0.5, 1.0), &facts, allocation->type ?: "");
	return (struct sampled_object){id, facts.is_tracked};
}

void allocation_tell(const char *message)
{
	add_to_pool(ALLOCATION_MESSAGE_WEIGHT, &(struct allocation_facts){0}, message);
}

void allocations_start(const struct allocation_source *source, sample_companion *companion, int pool_fd,
                       bool tracks_objects)
{
	state.companion = companion;
	state.tracks_objects = tracks_objects;
	state.next_id = (++state.round << JOURNAL_OBJECT_ROUND_SHIFT) + 1;
	state.tracked = state.halvings = 0;
	state.is_thinning = false;
	state.is_open = pool_writer_open(&state.pool, pool_fd);
	if (!state.is_open)
		return;
	if (!source) {
		allocation_tell("this runtime's allocations cannot be sampled");
		return;
	}
	state.interval = source->least_interval * FRACTIONS;
	state.most_interval = source->most_interval * FRACTIONS;
	state.last_tick = clock_now();
	state.last_cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	const char *refusal = source->start(tracks_objects);
	if (refusal)
		allocation_tell(refusal);
	else
		state.source = source;
}

/* Since the last call. A process that gets little of a processor must not pay more for its samples, and one
 * that is nearly idle still gets some. */
static double seconds_worked(void)
{
	enum { IDLE_SHARE = 20 };
	uint64_t now = clock_now(), cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	uint64_t passed = now - state.last_tick, used = cpu_time - state.last_cpu_time;
	state.last_tick = now;
	state.last_cpu_time = cpu_time;
	return (double)MIN(passed, used + passed / IDLE_SHARE) / SECOND;
}

void allocations_tick(void)
{
	if (!state.source)
		return;
	double due = seconds_worked() * (double)state.pool.pool->samples_per_second *
	             (state.source->share_of_rate ?: 1);
	uint64_t shorter = (uint64_t)((double)state.interval * (1 - chance_of_a_hit(due / INERTIA)));
	state.interval = MAX(shorter, state.source->least_interval * FRACTIONS);
	if (state.source->tick)
		state.source->tick();
}

bool allocations_have_lost_pool(void)
{
	return own_fd_is_lost(&state.pool.file);
}

void allocations_stop(void)
{
	if (state.source)
		state.source->stop();
	state.source = NULL;
	state.is_open = false;
	for (uint64_t deadline = clock_now() + SECOND; state.callers && clock_nap_until(deadline);)
		continue;
	pool_writer_close(&state.pool, state.callers);
}

void allocations_note_fork(void)
{
	state.is_open = false;
	state.callers = 0;
}
