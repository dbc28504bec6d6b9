#include "convert/resolve/wait_kinds.h"

#include "common/base/text.h"
#include "convert/symbol/wait_rules.h"

/* The names are the kernel's and libc's, and the more telling ones come first. */
static const struct {
	enum blocking_call call;
	text_list functions;
} call_names[] = {
	{CALL_FUTEX, TEXT_LIST("*futex*", "*pthread_cond_*wait*", "*pthread_mutex_*lock*", "*pthread_*join*",
                               "*lll_lock_wait*", "*sem_*wait*")},
	{CALL_SLEEP, TEXT_LIST("*nanosleep*")},
	{CALL_POLL, TEXT_LIST("ep_poll", "*epoll_*wait*", "*poll", "*select", "*pselect*")},
	{CALL_ACCEPT, TEXT_LIST("*accept", "*accept4")},
	{CALL_SIGNAL, TEXT_LIST("*sigtimedwait*", "*sigsuspend*", "*pause")},
	{CALL_LOCK, TEXT_LIST("*flock", "fcntl_setlk", "*semtimedop")},
	{CALL_IO, TEXT_LIST("io_schedule*", "*read", "*readv", "*read64", "*write", "*writev", "*write64",
                            "*recv*", "*sendmsg", "*sendto", "*connect", "*fsync", "*fdatasync")},
};

static const enum wait_kind kinds_of_calls[CALL_COUNT] = {
	[CALL_UNKNOWN] = WAIT_OTHER, [CALL_FUTEX] = WAIT_LOCK, [CALL_TIMED_FUTEX] = WAIT_LOCK,
	[CALL_SLEEP] = WAIT_SLEEP,   [CALL_POLL] = WAIT_IO,    [CALL_ACCEPT] = WAIT_IDLE,
	[CALL_IO] = WAIT_IO,         [CALL_LOCK] = WAIT_LOCK,  [CALL_SIGNAL] = WAIT_IDLE,
	[CALL_OTHER] = WAIT_OTHER,
};

static const char *const system_modules[] = {"libc.so*", "libc-*.so",  "libpthread*",
                                             "ld-musl*", "libstdc++*", NULL};
static const char *const agent_modules[] = {"*jitagent.*", NULL};

struct frame_role {
	bool is_known;
	bool is_managed, is_waiter, is_idle, is_timed_sleep, is_queue, is_thread_body;
	bool is_system, is_bare_call; /* the kernel's or libc's; libc's `syscall` */
	bool is_vm, pauses_by_bare_futex;
	uint8_t kind, call;
	text_list global_lock_calls;
};

static void apply_rules(struct frame_role *role, const struct wait_rules *rules, const char *name,
                        const char *module)
{
	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
		if (text_list_matches(rules->kinds[kind], name))
			role->kind = kind;
	role->is_timed_sleep |= text_list_matches(rules->timed_sleeps, name);
	role->is_queue |= text_list_matches(rules->queues, name);
	role->is_thread_body |= text_list_matches(rules->thread_bodies, name);
	role->is_idle |= text_list_matches(rules->idle, name);
	role->is_waiter &= role->is_idle || !(role->kind || text_list_matches(rules->primitives, name));
	if (text_list_matches(rules->modules, module)) {
		role->is_vm = true;
		role->pauses_by_bare_futex = rules->pauses_by_bare_futex;
		role->global_lock_calls = rules->global_lock_calls;
	}
}

static struct frame_role find_role(const struct frame_table *table, const struct frame *frame)
{
	const char *name = frame_table_text(table, frame->name);
	const char *module = path_last_part(frame_table_text(table, frame->module));
	struct frame_role role = {true, frame->runtime != RUNTIME_NATIVE && frame->runtime != RUNTIME_KERNEL};
	role.is_waiter = role.is_managed && frame->kind != KIND_STUB;
	role.is_system = frame->runtime == RUNTIME_KERNEL || text_list_matches(system_modules, module);
	role.is_bare_call = role.is_system && text_equal(name, "syscall");
	role.is_vm = text_list_matches(agent_modules, module);
	for (size_t i = 0; role.is_system && !role.call && i < ARRAY_SIZE(call_names); i++)
		if (text_list_matches(call_names[i].functions, name))
			role.call = call_names[i].call;
	for (enum runtime_id id = 0; id < RUNTIME_COUNT && !role.is_system; id++) {
		const struct wait_rules *rules = runtime_table[id]->wait_rules;
		if (!rules ||
		    !(role.is_managed ? frame->runtime == id : text_list_matches(rules->modules, module)))
			continue;
		AUTO_FREE char *with_file =
			role.is_managed && rules->names_have_files
				? xformat("%s:%s", frame_table_text(table, frame->file), name)
				: NULL;
		apply_rules(&role, rules, with_file ?: name, module);
	}
	return role;
}

static struct frame_role role_of(struct wait_kinds *kinds, const struct frame_table *table, uint32_t frame)
{
	struct frame_role *role = vector_slot(&kinds->by_frame, frame);
	if (!role->is_known)
		*role = find_role(table, frame_table_get(table, frame));
	return *role;
}

/* What the frames from the leaf to the waiter show. */
struct evidence {
	enum blocking_call call;
	enum wait_kind kind;
	bool is_in_vm; /* the VM has made the call, and not a library that it runs */
	bool has_managed_frames, is_idle, is_at_queue;
};

static struct evidence gather(struct wait_kinds *kinds, const struct frame_table *table,
                              const struct sample *sample, enum blocking_call call)
{
	struct evidence found = {call};
	struct frame_role role = {0}, callee;
	bool has_left_system = false;
	for (size_t i = 0; i < sample->frames.count && !role.is_waiter; i++) {
		callee = role;
		role = role_of(kinds, table, sample->frames.items[i].id);
		if (role.is_system && !has_left_system)
			found.call = found.call ?: role.call;
		else if (!has_left_system)
			found.is_in_vm = role.is_vm;
		has_left_system |= !role.is_system;
		if (callee.is_bare_call && role.pauses_by_bare_futex && is_futex(found.call))
			found.kind = WAIT_GC;
		if (callee.is_system && role.global_lock_calls && !found.kind &&
		    text_list_matches(
			    role.global_lock_calls,
			    frame_name(table, frame_table_get(table, sample->frames.items[i - 1].id))))
			found.kind = WAIT_GVL;
		if (role.is_timed_sleep && found.call == CALL_TIMED_FUTEX)
			role.kind = WAIT_SLEEP;
		found.kind = found.kind ?: role.kind;
		found.has_managed_frames |= role.is_managed;
		found.is_idle |= role.is_idle;
		found.is_at_queue |= role.is_queue;
	}
	return found;
}

static bool is_all_thread_body(struct wait_kinds *kinds, const struct frame_table *table,
                               const struct sample *sample)
{
	vector_each (frame, &sample->frames) {
		struct frame_role role = role_of(kinds, table, frame->id);
		if (role.is_waiter && !role.is_thread_body)
			return false;
	}
	return true;
}

enum wait_kind wait_kind_of(struct wait_kinds *kinds, const struct frame_table *table,
                            const struct sample *sample, enum blocking_call call)
{
	struct evidence found = gather(kinds, table, sample, call);
	bool is_whole = sample->end == END_ROOT || sample->end == END_CALLCHAIN;
	bool may_await_work = is_futex(found.call) || found.call == CALL_POLL || found.call == CALL_SLEEP;
	bool is_thread_of_vm = found.is_in_vm && !found.has_managed_frames && may_await_work && !found.kind;
	bool is_worker = found.is_at_queue && is_all_thread_body(kinds, table, sample);
	if (found.kind != WAIT_GVL && (found.is_idle || (is_whole && (is_thread_of_vm || is_worker))))
		return WAIT_IDLE;
	return found.kind ?: kinds_of_calls[found.call];
}

void wait_kinds_free(struct wait_kinds *kinds)
{
	vector_free(&kinds->by_frame);
}
