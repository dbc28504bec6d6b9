#include "convert/record/checkup.h"

#include <errno.h>
#include <unistd.h>

#include "convert/record/agents/agents.h"
#include "convert/record/event.h"
#include "convert/record/sample/rings.h"
#include "convert/record/store/kernel_names.h"

enum { COMFORTABLE_RING_SIZE = 1 << 21, KILOBYTE = 1 << 10, NO_SETTING = -100 };

/* What the trials of perf events gave: 0, or errno. */
struct trials {
	int user, kernel, hardware;
	long paranoid;
	bool has_seccomp;
};

static void add(struct findings *findings, const char *topic, char *text, const char *remedy)
{
	vector_push(findings, (struct finding){topic, text, remedy ? xstrdup(remedy) : NULL});
}

static int try_event(const char *name)
{
	struct perf_event_attr attr;
	error_free(event_describe(&attr, name, DEFAULT_FREQUENCY));
	return event_is_accepted(&attr, 0) ? 0 : errno;
}

/* The kernel's own refusal is EACCES, and a filter's is EPERM or ENOSYS. */
static bool is_filtered(const struct trials *trials)
{
	return trials->has_seccomp && trials->user && (trials->user != EACCES || trials->paranoid <= 2);
}

static void check_perf_events(struct findings *findings, const struct trials *trials)
{
	static const char topic[] = "perf events";
	if (!trials->user) {
		add(findings, topic, xformat("allowed (kernel.perf_event_paranoid is %ld)", trials->paranoid),
		    NULL);
		add(findings, "kernel frames",
		    xstrdup(trials->kernel ? "denied, so time in the kernel is one frame" : "allowed"),
		    trials->kernel ? "sudo sysctl kernel.perf_event_paranoid=1, or run as root" : NULL);
		add(findings, "hardware events",
		    xstrdup(trials->hardware ? "none, so -e cycles cannot work; the default event needs none"
		                             : "available"),
		    trials->hardware
		            ? "in a virtual machine, have the hypervisor expose the processor's counters"
		            : NULL);
		return;
	}
	char *text = xformat(
		"denied (%s), so agents sample by timer: no kernel frames, and no programs without an agent",
		strerror(trials->user));
	if (trials->paranoid == NO_SETTING)
		add(findings, topic, text, "use a kernel that is built with CONFIG_PERF_EVENTS");
	else if (trials->paranoid > 2 && (trials->user == EACCES || geteuid()))
		add(findings, topic, text, "sudo sysctl kernel.perf_event_paranoid=2");
	else if (is_filtered(trials))
		add(findings, topic, text, "lift the seccomp filter, as below");
	else
		add(findings, topic, text, "allow perf_event_open in the SELinux or AppArmor policy");
}

static void check_seccomp(struct findings *findings, const struct trials *trials)
{
	if (is_filtered(trials))
		add(findings, "seccomp", xstrdup("a filter refuses perf_event_open"),
		    "start the container with --cap-add PERFMON, or give the service SystemCallFilter=perf_event_open");
	else
		add(findings, "seccomp",
		    xstrdup(trials->has_seccomp ? "there is a filter, which is not what limits us"
		                                : "no filter"),
		    NULL);
}

static void check_locked_memory(struct findings *findings)
{
	CLEANUP(rings_close) struct rings rings = {0};
	size_t size = rings_open(&rings, DEFAULT_FREQUENCY) ? rings.data_size : 0;
	bool is_enough = size >= COMFORTABLE_RING_SIZE;
	if (!size && errno != ENOMEM)
		add(findings, "locked memory", xstrdup("the timer sampler needs none"), NULL);
	else
		add(findings, "locked memory",
		    xformat("%zu KB of buffer for each processor%s", size / KILOBYTE,
		            is_enough ? "" : ", so samples may be lost"),
		    is_enough ? NULL : "sudo sysctl kernel.perf_event_mlock_kb=4100, or raise `ulimit -l`");
}

static void check_kernel_symbols(struct findings *findings)
{
	struct mapped_region kernel;
	bool readable = kernel_mapping(&kernel);
	add(findings, "kernel symbols",
	    xstrdup(readable ? "readable" : "hidden, so kernel frames have no names"),
	    readable
	            ? NULL
	            : "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1, or run as root with CAP_SYSLOG");
}

static void check_ptrace_scope(struct findings *findings)
{
	long scope = proc_setting("kernel/yama/ptrace_scope", 0);
	if (!scope || (scope < 3 && !geteuid()))
		add(findings, "ptrace scope", xstrdup("no limit"), NULL);
	else
		add(findings, "ptrace scope",
		    xformat("%ld, which limits debuggers; `record -p` does not use ptrace", scope),
		    scope < 3 ? "sudo sysctl kernel.yama.ptrace_scope=0, or run as root"
		              : "set kernel.yama.ptrace_scope=0 in /etc/sysctl.conf, and reboot");
}

static char *find_on_path(const char *program)
{
	AUTO_FREE char *folders = xstrdup(getenv("PATH") ?: "");
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xformat("%s/%s", folder, program);
		if (is_regular_file(path) && !access(path, X_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

static void check_runtime(struct findings *findings, const struct agent *agent)
{
	AUTO_FREE char *program = find_on_path(agent->program), *library = NULL;
	error_free(agent_find(agent, &library));
	add(findings, agent->program,
	    xformat("%s; its agent is %s", program ?: "not on the PATH", library ?: "missing"),
	    library ? NULL : agent->if_missing);
}

static void check_preload(struct findings *findings)
{
	AUTO_FREE char *library = NULL;
	struct error *error = preload_find(&library);
	if (error)
		add(findings, "launching",
		    xformat("a command's runtimes get no agent: %s: %s", PRELOAD_FILE, error->cause),
		    error->remedy);
	else
		add(findings, "launching", xformat("agents are loaded by %s", library), NULL);
	error_free(error);
}

static void check_recorder(struct findings *findings)
{
	struct proc_status status;
	proc_read_status(getpid(), &status);
	const struct trials trials = {try_event("cpu-clock:u"), try_event("cpu-clock"), try_event("cycles:u"),
	                              proc_setting("kernel/perf_event_paranoid", NO_SETTING),
	                              status.seccomp_mode};
	check_perf_events(findings, &trials);
	check_seccomp(findings, &trials);
	check_locked_memory(findings);
	check_kernel_symbols(findings);
	check_ptrace_scope(findings);
	check_preload(findings);
}

struct findings checkup_run(void)
{
	struct findings findings = {0};
	check_recorder(&findings);
	for (const struct agent *const *agent = agents; *agent; agent++)
		check_runtime(&findings, *agent);
	return findings;
}

void findings_free(struct findings *findings)
{
	vector_each (finding, findings) {
		free(finding->text);
		free(finding->remedy);
	}
	vector_free(findings);
}
