#include "convert/record/attach/following.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/record/agents/agents.h"
#include "convert/record/attach/family.h"

/* A search reads a file for each thread, and may take one part in so many of the time. */
enum { SEARCH_SHARE = 200, MOST_ATTEMPTS = 3 };
#define SHORTEST_SEARCH_INTERVAL (200 * MILLISECOND)
/* A runtime that is starting cannot take an agent yet, and most processes of a service's scripts end sooner.
 */
#define LEAST_AGE SECOND
#define RETRY_INTERVAL (2 * SECOND)

struct member {
	int32_t pid;
	uint64_t program; /* tells that it has made an exec */
	bool is_sampled;
	bool is_old; /* it ran before the recording, so a refusal is not for being too early */
	unsigned attempts;
	uint64_t next_attempt; /* to give it an agent; UINT64_MAX if there is to be none */
};

static uint64_t program_of(int32_t pid)
{
	AUTO_FREE char *path = xformat("/proc/%d/exe", pid);
	struct stat file;
	return stat(path, &file) ? 0 : file.st_ino ^ hash_word(file.st_dev);
}

static struct member *add_member(struct following *following, struct member member)
{
	struct member *copy = xmemdup(&member, sizeof(member));
	copy->program = program_of(member.pid);
	int_map_set_pointer(&following->members, member.pid, copy);
	return copy;
}

static void warn(const struct following *following, int32_t pid, const char *outcome, struct error *error)
{
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text && proc_is_alive(pid))
		warnings_add(following->agents->recording->warnings, "process %d %s: %s", pid, outcome, text);
}

/* Timers need the agent, which begins to sample as it answers. */
static void sample(struct following *following, struct member *member)
{
	const struct samplers *samplers = following->agents->samplers;
	struct error *error = NULL;
	if (member->is_sampled ||
	    (samplers_need_agents(samplers) &&
	     agent_connections_state(following->agents, member->pid) == CONNECTION_NONE))
		return;
	member->is_sampled = true;
	vector_each (sampler, samplers)
		error = error ?: (*sampler)->ops->join(*sampler, member->pid);
	warn(following, member->pid, "is not sampled", error);
}

static bool is_runtime(int32_t pid)
{
	CLEANUP(target_close) struct target target;
	return target_open(&target, pid) && agent_for_process(&target);
}

static void forget_ended(struct following *following, struct id_list *living)
{
	CLEANUP(id_list_free) struct id_list ended = {0};
	int_map_each (struct member, member, &following->members) {
		struct id_list *list = proc_is_alive(member->pid) ? living : &ended;
		vector_push(list, member->pid);
	}
	vector_each (pid, &ended) {
		free(int_map_get_pointer(&following->members, *pid));
		int_map_set(&following->members, *pid, 0);
	}
}

/* A runtime that ran before the recording is sampled once it has its agent, so that every sample has its
 * names. */
static void search(struct following *following, uint64_t now)
{
	CLEANUP(id_list_free) struct id_list family = {0};
	bool is_first = !following->next_search;
	forget_ended(following, &family);
	if (following->takes_children)
		family_add_descendants(&family);
	if (following->cgroup)
		family_add_cgroup(&family, following->cgroup);
	vector_each (pid, &family) {
		struct member *member = int_map_get_pointer(&following->members, *pid);
		uint64_t program = member ? program_of(*pid) : 0;
		if (member && program && program != member->program)
			*member = (struct member){*pid, program, member->is_sampled,
			                          .next_attempt = now + LEAST_AGE};
		if (member || !proc_is_alive(*pid))
			continue;
		bool waits_for_agent = is_first && is_runtime(*pid);
		member = add_member(following,
		                    (struct member){*pid, .is_old = is_first,
		                                    .next_attempt = waits_for_agent ? now : now + LEAST_AGE});
		if (!waits_for_agent)
			sample(following, member);
	}
	following->next_search = now + MAX(SHORTEST_SEARCH_INTERVAL, (clock_now() - now) * SEARCH_SHARE);
}

static void end_attempt(struct following *following, int32_t pid, struct error *error)
{
	struct member *member = int_map_get_pointer(&following->members, pid);
	following->loading = 0;
	following->awaits_answer = false;
	bool tries_again = member && error && ++member->attempts < MOST_ATTEMPTS;
	if (member) {
		member->next_attempt =
			tries_again ? clock_now() + member->attempts * RETRY_INTERVAL : UINT64_MAX;
		sample(following, member);
	}
	if (member && member->attempts == 1)
		warn(following, pid, "has no agent", error);
	else
		error_free(error);
}

/* The forks of a runtime that has an agent may bring their own. */
static void begin_attempt(struct following *following, uint64_t now)
{
	int_map_each (struct member, member, &following->members) {
		if (following->loading || member->next_attempt > now)
			continue;
		struct error *error = NULL;
		if (agent_connections_state(following->agents, member->pid) == CONNECTION_NONE &&
		    is_runtime(member->pid) &&
		    !(error = background_loader_start(&following->loader, member->pid,
		                                      member->is_old ||
		                                              member->attempts == MOST_ATTEMPTS - 1)))
			following->loading = member->pid;
		else
			end_attempt(following, member->pid, error);
	}
}

static void continue_attempt(struct following *following)
{
	int32_t pid = following->loading;
	struct error *error = NULL;
	int connection;
	if (following->awaits_answer) {
		if (agent_connections_state(following->agents, pid) != CONNECTION_ASKED)
			end_attempt(following, pid, NULL);
		return;
	}
	if (!background_loader_result(&following->loader, &connection, &error))
		return;
	if (connection < 0) {
		end_attempt(following, pid, error);
		return;
	}
	warn(following, pid, "is read from outside, without an agent", error);
	agent_connections_add_late(following->agents, connection, pid);
	following->awaits_answer = true;
}

struct error *following_start(struct following *following, struct agent_connections *connections,
                              const struct id_list *joined, bool takes_children, const char *cgroup)
{
	if (!takes_children && !cgroup)
		return NULL;
	*following = (struct following){connections, .takes_children = takes_children};
	vector_each (pid, joined)
		add_member(following, (struct member){*pid, .is_sampled = true, .next_attempt = UINT64_MAX});
	return cgroup ? cgroup_find(cgroup, &following->cgroup) : NULL;
}

void following_update(struct following *following)
{
	uint64_t now = clock_now();
	if (!following->agents)
		return;
	if (now >= following->next_search)
		search(following, now);
	if (following->loading)
		continue_attempt(following);
	if (!following->loading && background_loader_end(&following->loader))
		begin_attempt(following, now);
}

bool following_has_subjects(const struct following *following)
{
	return following->cgroup || following->members.count;
}

void following_free(struct following *following)
{
	background_loader_end(&following->loader);
	int_map_free_pointers(&following->members, free);
	free(following->cgroup);
}
