#include "convert/record/event.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/message.h"
#include "common/control/sample_pool.h"
#include "convert/read/perf/perf_header.h"

static const struct named_event {
	const char *name;
	uint32_t type, config;
} events[] = {
	{"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
	{"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
	{"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
	{"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
	{"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
	{"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
	{"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
	{"cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
	{"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
	{"migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
	{"alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
	{"emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS},
	{TRACKING_EVENT, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
	{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
	{"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
	{"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
	{"bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
	{"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
	{"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
	{"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
	{"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
	{"branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
	{"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
	{"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
	{"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
};

static bool find_named_event(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (text_equal(name, events[i].name)) {
			attr->type = events[i].type;
			attr->config = events[i].config;
			return true;
		}
	}
	return false;
}

/* Such as L1-dcache-load-misses. The tables are in the order of the kernel's numbers. */
static bool find_cache_event(const char *name, struct perf_event_attr *attr)
{
	static const char *const caches[] = {"L1-dcache-", "L1-icache-", "LLC-", "dTLB-",
	                                     "iTLB-",      "branch-",    "node-"};
	static const char *const accesses[] = {"loads",        "load-misses", "stores",
	                                       "store-misses", "prefetches",  "prefetch-misses"};
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t access = 0; access < ARRAY_SIZE(accesses); access++) {
			if (text_equal(text_after(name, caches[cache]) ?: "", accesses[access])) {
				attr->type = PERF_TYPE_HW_CACHE;
				attr->config = cache | access / 2 << 8 | access % 2 << 16;
				return true;
			}
		}
	}
	return false;
}

/* rNNNN, in hex. */
static bool find_raw_event(const char *name, struct perf_event_attr *attr)
{
	enum { MOST_DIGITS = 16 };
	if (*name != 'r' || !name[1] || strlen(name + 1) > MOST_DIGITS ||
	    name[1 + strspn(name + 1, "0123456789abcdefABCDEF")])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + 1, NULL, 16);
	return true;
}

struct error *event_describe(struct perf_event_attr *attr, const char *name, uint64_t frequency)
{
	bool user_only = text_ends_with(name, ":u"), kernel_only = text_ends_with(name, ":k");
	AUTO_FREE char *bare = xmemdup(name, strlen(name) - (user_only || kernel_only ? strlen(":u") : 0));
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.sample_freq = frequency,
		.freq = true,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	                       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
	                       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = SAMPLE_REGISTER_MASK,
		.sample_stack_user = SAMPLE_STACK_LIMIT,
		.exclude_callchain_user = true,
		.exclude_kernel = user_only,
		.exclude_callchain_kernel = user_only,
		.exclude_user = kernel_only,
		.exclude_hv = true,
		.exclude_guest = true,
		.inherit = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.context_switch = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	if (find_named_event(bare, attr) || find_cache_event(bare, attr) || find_raw_event(bare, attr))
		return NULL;
	return error_new(
		NULL,
		"unknown event %s: the events are wall, off-cpu, alloc, live, all, those of `perf list hw sw cache`, and rNNNN",
		name);
}

bool event_suits_timers(const struct perf_event_attr *attr)
{
	return perf_event_is_cpu_time(attr) ||
	       (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY);
}

bool event_is_all_cpu_time(const struct perf_event_attr *attr)
{
	return perf_event_is_cpu_time(attr) && !attr->exclude_kernel && !attr->exclude_user;
}

bool event_is_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	                                            attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

uint64_t event_period(const struct perf_event_attr *attr)
{
	return SECOND / attr->sample_freq;
}

struct perf_event_attr event_for_tracking(const struct perf_event_attr *attr)
{
	struct perf_event_attr tracking = *attr;
	tracking.type = PERF_TYPE_SOFTWARE;
	tracking.config = PERF_COUNT_SW_DUMMY;
	tracking.freq = false;
	tracking.sample_period = 1;
	return tracking;
}

struct perf_event_attr event_without_tracking(const struct perf_event_attr *attr)
{
	struct perf_event_attr sampling = *attr;
	sampling.mmap = sampling.mmap2 = sampling.comm = sampling.comm_exec = false;
	sampling.task = sampling.context_switch = false;
	return sampling;
}

bool event_is_accepted(const struct perf_event_attr *attr, pid_t pid)
{
	struct perf_event_attr trial = *attr;
	trial.disabled = true;
	int fd = perf_event_open(&trial, pid, -1);
	return fd >= 0 && !close(fd);
}

int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	/* The kernel may write to it. */
	struct perf_event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The signal must be chosen first: the default one, SIGIO, ends a process. */
bool event_send_signals(int event, pid_t tid)
{
	return !fcntl(event, F_SETSIG, SAMPLE_SIGNAL) &&
	       !fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) &&
	       !fcntl(event, F_SETFL, O_ASYNC);
}
