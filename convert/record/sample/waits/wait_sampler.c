/* The sampler for `off-cpu`. It sends no signal and stops no thread, so it disturbs no system call. It needs
 * no perf events, but uses the switches of the recording's first sampler if that has any. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "convert/record/sample/sampler.h"
#include "convert/record/sample/waits/wait_watcher.h"
#include "convert/record/store/made_records.h"

struct wait_sampler {
	struct sampler base;
	struct sampler *tracker;
	struct recording *recording;
	struct int_map offers; /* by process: the sockets for an agent that has not answered yet */
	struct buffer record, fields;
	struct wait_watcher watcher;
};

enum { OUR_END, AGENTS_END, END_COUNT };

static void start(struct sampler *base, struct recording *recording)
{
	((struct wait_sampler *)base)->recording = recording;
}

static struct error *check_rights(int32_t pid)
{
	if (thread_probes_reach(pid))
		return NULL;
	return error_with_remedy(
		error_new(NULL, "cannot record the waits of process %d: %s", pid, strerror(errno)),
		"it takes the right to trace it: root with CAP_SYS_PTRACE, or its user with kernel.yama.ptrace_scope at 0, or at 1 if jitstack starts it");
}

static struct error *follow_exec(struct sampler *base, int32_t pid)
{
	return check_rights(pid);
}

static struct error *join(struct sampler *base, int32_t pid)
{
	struct error *error = check_rights(pid);
	if (!error)
		wait_watcher_add_process(&((struct wait_sampler *)base)->watcher, pid);
	return error;
}

static struct error *invite(struct sampler *base, struct agent_process agent, struct control_message *request,
                            struct control_files *files)
{
	struct wait_sampler *sampler = (struct wait_sampler *)base;
	int ends[END_COUNT];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(NULL, "cannot make a socket for its waits");
	int_map_set_pointer(&sampler->offers, agent.pid, xmemdup(ends, sizeof(ends)));
	request->flags |= CONTROL_BLOCKED_THREADS;
	files->fds[files->count++] = ends[AGENTS_END];
	if (agent.since && !sampler->tracker->rings)
		wait_watcher_add_process(&sampler->watcher, agent.pid);
	return NULL;
}

static void free_offer(void *context)
{
	int *ends = context;
	close_indirect(&ends[OUR_END]);
	close_indirect(&ends[AGENTS_END]);
	free(ends);
}

static void end_offer(struct wait_sampler *sampler, int32_t pid, bool is_accepted)
{
	int *ends = int_map_get_pointer(&sampler->offers, pid);
	if (!ends)
		return;
	if (is_accepted)
		wait_watcher_add_agent(&sampler->watcher, pid, fd_take(&ends[OUR_END]));
	int_map_set(&sampler->offers, pid, 0);
	free_offer(ends);
}

static void engage(struct sampler *base, int32_t pid, uint32_t flags)
{
	end_offer((struct wait_sampler *)base, pid, flags & CONTROL_BLOCKED_THREADS);
}

static void release(struct sampler *base, int32_t pid)
{
	struct wait_sampler *sampler = (struct wait_sampler *)base;
	end_offer(sampler, pid, false);
	wait_watcher_release(&sampler->watcher, pid);
}

static void add_sample(struct wait_sampler *sampler, const struct wait_sample *taken)
{
	struct timer_sample sample = {taken->time, taken->weight, taken->tid,
	                              MIN(taken->stack_size, SAMPLE_STACK_LIMIT)};
	sample.registers[SAMPLE_REGISTER_PC] = taken->place.pc;
	sample.registers[SAMPLE_REGISTER_SP] = taken->place.sp;
#ifdef SYS_vfork /* which keeps its return address there */
	sample.registers[SAMPLE_REGISTER_ARGUMENT] = taken->place.argument;
#endif
	if (sampler->tracker->ops->track && (taken->stack || *taken->thread_name))
		sampler->tracker->ops->track(
			sampler->tracker, &(struct task){taken->pid, taken->tid, .name = taken->thread_name},
			taken->time);
	if (taken->stack_size > SAMPLE_STACK_LIMIT)
		sample_store_add_whole_stack(sampler->recording->store,
		                             &(struct task){taken->pid, taken->tid}, taken->time,
		                             taken->place.sp, taken->stack, taken->stack_size);
	sampler->fields.size = 0;
	wait_fields_put(&sampler->fields, &taken->fields);
	put_timer_sample(&sampler->record, &(struct timed_sample){taken->pid, &sample, taken->stack,
	                                                          .fields = &sampler->fields});
	recording_add_sample(sampler->recording, sampler->base.event.id, &sampler->record);
}

static void add_samples(struct wait_sampler *sampler)
{
	struct wait_samples samples = wait_watcher_take(&sampler->watcher);
	vector_each (sample, &samples) {
		add_sample(sampler, sample);
		free(sample->stack);
	}
	vector_free(&samples);
}

/* The watcher starts only now, since the recorder forks and changes its user while it joins a process. */
static void drain(struct sampler *base)
{
	struct wait_sampler *sampler = (struct wait_sampler *)base;
	int failure = wait_watcher_start(&sampler->watcher);
	if (failure)
		warnings_add(sampler->recording->warnings, "cannot start the thread that records waits: %s",
		             strerror(failure));
	add_samples(sampler);
}

static void finish(struct sampler *base)
{
	struct wait_sampler *sampler = (struct wait_sampler *)base;
	wait_watcher_finish(&sampler->watcher);
	add_samples(sampler);
}

static void free_sampler(struct sampler *base)
{
	struct wait_sampler *sampler = (struct wait_sampler *)base;
	wait_watcher_free(&sampler->watcher);
	int_map_free_pointers(&sampler->offers, free_offer);
	BUFFERS_FREE(&sampler->record, &sampler->fields);
	free(sampler);
}

struct error *wait_sampler_new(const struct recorded_event *event, struct sampler *tracker,
                               struct sampler **result)
{
	static const struct sampler_ops ops = {start,   follow_exec, join,  invite, engage,
	                                       release, NULL,        drain, finish, free_sampler};
	if (!thread_probes_work())
		return error_new(
			NULL,
			"this machine cannot record waits: its kernel has no schedstat or no syscall in /proc/PID");
	struct wait_sampler *sampler = xcalloc(1, sizeof(*sampler));
	sampler->base = (struct sampler){&ops, *event};
	sampler->base.event.attr.sample_type |= PERF_SAMPLE_RAW;
	sampler->tracker = tracker;
	wait_watcher_init(&sampler->watcher, tracker->rings, event_period(&event->attr));
	*result = &sampler->base;
	return NULL;
}
