#include "agent/core/sampling/sampler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/own_fd.h"
#include "agent/core/record_file.h"
#include "agent/core/sampling/sample_signal.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/control/sample_pool.h"

/* As fast as most kernels tick. */
#define UNPAIRED_PERIOD (4 * MILLISECOND)

static struct own_fd pool_file;
static struct sample_pool *pool;
static sample_companion *accompany;

static size_t take_slot(void)
{
	size_t slot = 0;
	while (slot < SAMPLE_SLOT_COUNT &&
	       !atomic_compare_exchange_strong(&pool->states[slot], &(uint32_t){SLOT_FREE}, SLOT_FILLING))
		slot++;
	return slot;
}

/* The kernel does the copying, and stops at the first byte that cannot be read. */
static uint32_t copy_stack(int pool_fd, size_t slot, uint64_t sp)
{
	/* A thread's descriptor lies right above its stack. */
	uint64_t room = (uintptr_t)pthread_self() - sp, size = MIN(room, SAMPLE_STACK_LIMIT);
	if (!fits_file_size_limit(sample_stack_offset(slot + 1)))
		return 0;
	/* libc's pwrite would be a point of cancellation. */
	long copied = syscall(SYS_pwrite64, pool_fd, sp, size, sample_stack_offset(slot));
	return MAX(copied, 0);
}

static void take_sample(const ucontext_t *context, struct timer_tick tick)
{
	int pool_fd = own_fd_get(&pool_file);
	size_t slot = pool_fd < 0 ? SAMPLE_SLOT_COUNT : take_slot();
	if (slot == SAMPLE_SLOT_COUNT) {
		pool->lost++;
		return;
	}
	struct timer_sample *sample = &pool->samples[slot];
	sample->time = clock_now();
	sample->weight = tick.weight;
	sample->tid = (int32_t)syscall(SYS_gettid);
	prctl(PR_GET_NAME, sample->thread_name);
	context_copy_registers(context, sample->registers);
	sample->stack_size = copy_stack(pool_fd, slot, context_sp(context));
	pool->states[slot] = tick.in_kernel ? SLOT_FULL_IN_KERNEL : SLOT_FULL;
	if (accompany)
		accompany(context, false);
}

static void accompany_no_sample(const ucontext_t *context, struct timer_tick tick)
{
	accompany(context, true);
}

static bool accompany_perf_sample(const siginfo_t *info, const ucontext_t *context)
{
	thread_timers_note_signalled();
	accompany(context, false);
	return true;
}

bool sampler_set_companion(sample_companion *companion)
{
	accompany = companion;
	return sample_signal_claim(SOURCE_PERF_EVENT, accompany_perf_sample);
}

void sampler_start_unpaired(void)
{
	thread_timers_start(UNPAIRED_PERIOD, TIMERS_FOR_ALL, accompany_no_sample);
}

bool sampler_start(int pool_fd, uint64_t period, enum timer_scope scope)
{
	void *table = mmap(NULL, sizeof(*pool), PROT_READ | PROT_WRITE, MAP_SHARED, pool_fd, 0);
	pool = table == MAP_FAILED ? NULL : table;
	if (own_fd_adopt(&pool_file, pool_fd) && pool && thread_timers_start(period, scope, take_sample))
		return true;
	sampler_stop();
	return false;
}

bool sampler_has_lost_pool(void)
{
	return own_fd_is_lost(&pool_file);
}

void sampler_stop(void)
{
	if (thread_timers_stop() && pool) {
		munmap(pool, sizeof(*pool));
		pool = NULL;
	}
	own_fd_close(&pool_file);
}
