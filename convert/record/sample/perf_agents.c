/* The perf sampler's use of agents' timers. Perf events drop samples of kernel time if the user may not
 * profile the kernel, and can never send a signal for such a sample. A timer covers both cases, since it
 * signals the thread as that returns to user code. */
#include <sys/utsname.h>

#include "common/base/clock.h"
#include "convert/read/proc.h"
#include "convert/record/sample/perf_sampler.h"
#include "convert/record/sample/timer_pool.h"

struct invited_agent {
	struct perf_sampler *sampler;
	uint64_t time;
	struct timer_pool pool;
	bool takes_all_samples;
};

/* Before Linux 5.10, a timer that fires in the kernel sends its signal at once, which interrupts the system
 * call. */
static bool timers_wait_for_system_calls(void)
{
	struct utsname host;
	return !uname(&host) && strverscmp(host.release, "5.10") >= 0;
}

struct error *perf_agents_invite(struct sampler *base, struct agent_process process,
                                 struct control_message *request, struct control_files *files)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	struct invited_agent *agent = xmemdup(&(struct invited_agent){sampler, clock_now()}, sizeof(*agent));
	int_map_set_pointer(&sampler->agents, process.pid, agent);
	if (event_is_accepted(&sampler->signalled.attr, process.pid))
		request->flags |= CONTROL_SIGNALS;
	if (!sampler->ledger.period || !timers_wait_for_system_calls())
		return NULL;
	request->flags |=
		CONTROL_KERNEL_ONLY | (sampler->ledger.sees_kernel ? CONTROL_TIMERS_WITH_SIGNALS : 0);
	return timer_pool_open(&agent->pool, process.pid, sampler->ledger.period, request, files);
}

void perf_agents_engage(struct sampler *base, int32_t pid, uint32_t flags)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	struct invited_agent *agent = int_map_get_pointer(&sampler->agents, pid);
	ledger_note_timers(&sampler->ledger, pid, flags & CONTROL_TIMERS);
	if (!(flags & CONTROL_TIMERS))
		timer_pool_close(&agent->pool);
	agent->takes_all_samples = (flags & CONTROL_FROM_OUTSIDE) && (flags & CONTROL_TIMERS);
	if (flags & CONTROL_SIGNALS)
		signalled_add_process(&sampler->signalled, pid, agent->time);
}

bool perf_agents_supersede(const struct perf_sampler *sampler, const struct perf_sample *sample)
{
	const struct invited_agent *agent = int_map_get_pointer(&sampler->agents, sample->pid);
	return agent && agent->takes_all_samples ? sample->time >= agent->time
	                                         : signalled_supersede(&sampler->signalled, sample);
}

void perf_agents_signal_thread(struct sampler *base, int32_t pid, int32_t own_tid)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	bool is_in_namespace = proc_is_in_other_namespace(pid, "pid");
	struct proc_status status;
	vector_each (tid, &threads)
		if (is_in_namespace ? proc_read_status(*tid, &status) && status.own_pid == own_tid
		                    : *tid == own_tid)
			signalled_add_thread(&sampler->signalled, pid, *tid);
}

static void take_sample(void *context, const struct timer_sample *sample, bool in_kernel, const void *stack)
{
	const struct invited_agent *agent = context;
	struct perf_sampler *sampler = agent->sampler;
	int32_t pid = agent->pool.pid;
	const struct buffer *frames =
		in_kernel ? kernel_chains_find(&sampler->kernel_chains, pid, sample->registers) : NULL;
	if (in_kernel || !signalled_at(&sampler->signalled, sample->tid, sample->time))
		ledger_add_timer_sample(&sampler->ledger,
		                        &(struct timed_sample){pid, sample, stack, in_kernel, frames});
}

static void free_agent(void *context)
{
	struct invited_agent *agent = context;
	timer_pool_close(&agent->pool);
	free(agent);
}

void perf_agents_release(struct sampler *base, int32_t pid)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	struct invited_agent *agent = int_map_get_pointer(&sampler->agents, pid);
	if (!agent)
		return;
	timer_pool_drain(&agent->pool, sampler->ledger.recording, take_sample, agent);
	signalled_remove_process(&sampler->signalled, pid);
	ledger_note_timers(&sampler->ledger, pid, false);
	int_map_set(&sampler->agents, pid, 0);
	free_agent(agent);
}

void perf_agents_drain(struct perf_sampler *sampler)
{
	int_map_each (struct invited_agent, agent, &sampler->agents)
		timer_pool_drain(&agent->pool, sampler->ledger.recording, take_sample, agent);
}

void perf_agents_free(struct perf_sampler *sampler)
{
	int_map_free_pointers(&sampler->agents, free_agent);
}
