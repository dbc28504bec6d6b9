#include "agent/core/sampling/sampler.h"

#include "agent/core/sampling/pool_writer.h"
#include "agent/core/sampling/sample_signal.h"
#include "agent/core/writer.h"
#include "common/base/clock.h"

/* As fast as most kernels tick. */
#define UNPAIRED_PERIOD (4 * MILLISECOND)

static struct pool_writer pool;
static sample_companion *accompany;

static void take_sample(const ucontext_t *context, struct timer_tick tick)
{
	if (pool_writer_add(&pool, context, tick.weight, tick.in_kernel, (struct iovec){0}) && accompany)
		accompany(context, false);
}

static void accompany_no_sample(const ucontext_t *context, struct timer_tick tick)
{
	accompany(context, true);
}

static bool accompany_perf_sample(const siginfo_t *info, const ucontext_t *context)
{
	thread_timers_note_signalled();
	writer_copy_deep_stack(context_sp(context));
	if (accompany)
		accompany(context, false);
	return true;
}

bool sampler_take_perf_signals(void)
{
	return sample_signal_claim(SOURCE_PERF_EVENT, accompany_perf_sample);
}

bool sampler_set_companion(sample_companion *companion)
{
	accompany = companion;
	return sampler_take_perf_signals();
}

void sampler_start_unpaired(void)
{
	thread_timers_start(UNPAIRED_PERIOD, TIMERS_FOR_ALL, accompany_no_sample);
}

bool sampler_start(int pool_fd, uint64_t period, enum timer_scope scope)
{
	if (pool_writer_open(&pool, pool_fd) && thread_timers_start(period, scope, take_sample))
		return true;
	sampler_stop();
	return false;
}

bool sampler_has_lost_pool(void)
{
	return own_fd_is_lost(&pool.file);
}

void sampler_stop(void)
{
	pool_writer_close(&pool, !thread_timers_stop());
}
