/* Loading the agent through Node's inspector, which SIGUSR1 opens. An open inspector lets any local user run
 * code in the process, and the signal cannot be taken back. So it is sent only when Node can answer, and by a
 * guardian process, which stays until the inspector is closed again or can no longer open. */
#include <poll.h>
#include <signal.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/record/agents/agents.h"
#include "convert/record/agents/node/state.h"
#include "convert/record/attach/guardian.h"
#include "convert/record/attach/traits.h"

#define BLOCKED_TIMEOUT (3 * SECOND)
#define ATTACH_TIMEOUT (10 * SECOND)
/* The time that Node gets to pass the signal on to its event loop, and then to open the inspector. */
#define SIGNAL_DELAY (2 * SECOND)

enum { DEFAULT_PORT = 9229, ID_WORKERS = 1, ID_LOAD, ID_AWAITED, ID_OTHER };
enum { WORKER_TIMEOUT_MS = 2000, SHORTEST_NAP_MS = 2, LONGEST_NAP_MS = 50, START_CHECKS = 100 };

static const char remedy[] = "start it with JITAGENT_OPTIONS=paused and -r \"$(jitstack path node)\"";

struct request {
	int32_t pid;
	const char *code;
};

/* The guardian's state. */
struct visit {
	struct target target;
	struct node_view view;
	int caller;
	struct tcp_listeners earlier; /* those from before the signal */
	struct tcp_listeners asked;   /* those that did not answer as an inspector */
	struct inspector_address inspector;
};

/* Other runtimes offer Node-API too, but only Node has node::Start. */
static bool is_node(const struct target *target)
{
	return target_has_library(target, "libnode.so*") || target_exports(target, "_ZN4node5StartEiPPc");
}

static uint16_t expected_port(const struct target *target)
{
	static const char *const flags[] = {
		"--inspect-port=", "--inspect=", "--inspect-brk=", "--inspect-wait="};
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		AUTO_FREE char *address = target_find_option(target, flags[i]);
		const char *port = address && strchr(address, ':') ? strrchr(address, ':') + 1 : address;
		if (port && !port[strspn(port, "0123456789")])
			return strtoul(port, NULL, 10);
	}
	return DEFAULT_PORT;
}

static bool ask_listener(struct visit *visit, const struct tcp_listener *listener)
{
	if (tcp_listeners_have(&visit->asked, listener))
		return false;
	vector_push(&visit->asked, *listener);
	visit->inspector.listener = *listener;
	return inspector_ask_for_id(&visit->target, &visit->inspector);
}

static const struct tcp_listener *new_listener(const struct visit *visit,
                                               const struct tcp_listeners *listeners)
{
	vector_each (listener, listeners)
		if (!tcp_listeners_have(&visit->earlier, listener))
			return listener;
	return NULL;
}

static bool ask_new_listeners(struct visit *visit, const struct tcp_listeners *listeners)
{
	vector_each (listener, listeners)
		if (!tcp_listeners_have(&visit->earlier, listener) && ask_listener(visit, listener))
			return true;
	return false;
}

/* Without the right to read Node's memory, only a request can tell an inspector from another server. It goes
 * to the port that Node's options name, and then to sockets that have appeared since the signal. */
static bool find_inspector(struct visit *visit, const struct tcp_listeners *listeners)
{
	if (visit->view.main_loop)
		return node_find_inspector(&visit->view, listeners, &visit->inspector);
	uint16_t port = expected_port(&visit->target);
	vector_each (listener, listeners)
		if (listener->port == port && ask_listener(visit, listener))
			return true;
	return ask_new_listeners(visit, listeners);
}

static struct error *check_signal_is_safe(const struct visit *visit)
{
	AUTO_FREE char *published = target_find_option(&visit->target, "--inspect-publish-uid");
	if (!visit->view.main_loop && published && !strstr(published, "http"))
		return error_new(NULL, "Node keeps its inspector's address secret, and we may not trace it");
	if (!target_catches_signal(&visit->target, SIGUSR1))
		return error_new(NULL, "Node does not handle SIGUSR1, by which its inspector is opened");
	for (uint64_t deadline = clock_now() + BLOCKED_TIMEOUT; node_is_blocked(&visit->view);)
		if (!clock_nap_until(deadline))
			return error_new(NULL, "Node is blocked in a synchronous call");
	if (node_program_handles(&visit->view, SIGUSR1))
		return error_new(
			NULL,
			"the program has its own handler for SIGUSR1, by which Node's inspector is opened");
	return guardian_is_awaited(visit->caller) ? NULL : error_new(NULL, "the attach was called off");
}

/* This has no time limit: Node may become blocked just as the signal comes, and open the inspector much
 * later. */
static struct error *open_inspector(struct visit *visit)
{
	int32_t pid = visit->target.pid;
	struct error *error = check_signal_is_safe(visit);
	if (error)
		return error;
	kill(pid, SIGUSR1);
	uint64_t last_pending = clock_now(), last_unchanged = last_pending;
	for (int nap = SHORTEST_NAP_MS;; nap = MIN(nap + 1, LONGEST_NAP_MS)) {
		poll(NULL, 0, nap);
		if (!proc_is_alive(pid))
			return error_new(NULL, "Node has ended");
		last_pending = node_may_still_act_on(pid, SIGUSR1) ? clock_now() : last_pending;
		bool is_over = clock_now() > last_pending + SIGNAL_DELAY;
		CLEANUP(tcp_listeners_free) struct tcp_listeners now = tcp_listeners_of(pid);
		const struct tcp_listener *opened = new_listener(visit, &now);
		last_unchanged = opened ? last_unchanged : clock_now();
		/* In a Node with another layout, the inspector opens without being recognised in memory. */
		bool is_overdue = is_over || clock_now() > last_unchanged + SIGNAL_DELAY;
		if (find_inspector(visit, &now) || (is_overdue && ask_new_listeners(visit, &now)))
			return NULL;
		if (is_over && opened)
			return error_new(NULL, "Node's inspector does not answer, and may be open on port %u",
			                 opened->port);
		if (is_over)
			return error_new(
				NULL,
				"Node did not open its inspector: its port is taken, or an addon handles SIGUSR1");
	}
}

static json_object *with_field(json_object *object, const char *name, json_object *value)
{
	object = object ?: json_object_new_object();
	json_object_object_add(object, name, value);
	return object;
}

static bool call(int connection, int id, const char *method, json_object *parameters)
{
	AUTO_FREE char *request = inspector_request(id, method, parameters);
	return inspector_send(connection, request);
}

static json_object *evaluation(const char *code)
{
	return with_field(NULL, "expression", json_object_new_string(code));
}

static bool load_in_worker(int connection, const char *session, const char *code)
{
	AUTO_FREE char *inner = inspector_request(ID_LOAD, "Runtime.evaluate", evaluation(code));
	json_object *parameters = with_field(NULL, "sessionId", json_object_new_string(session));
	return call(connection, ID_OTHER, "NodeWorker.sendMessageToWorker",
	            with_field(parameters, "message", json_object_new_string(inner)));
}

static long id_of(json_object *message)
{
	return strtol(json_text_at(message, "/id"), NULL, 10);
}

/* NULL also after the timeout, or if `caller` has stopped waiting. Either may be -1. */
static json_object *await_message(int connection, int caller, int timeout_ms)
{
	struct pollfd fds[] = {{connection, POLLIN}, {caller, POLLIN}};
	return poll(fds, ARRAY_SIZE(fds), timeout_ms) > 0 && !fds[1].revents ? inspector_receive(connection)
	                                                                     : NULL;
}

/* Waits for the answer, which the caller owns. NULL if the connection ends first, or `caller` stops waiting.
 */
static json_object *evaluate(int connection, int caller, json_object *parameters)
{
	json_object *message = NULL;
	if (call(connection, ID_AWAITED, "Runtime.evaluate", parameters))
		while ((message = await_message(connection, caller, -1)) && id_of(message) != ID_AWAITED)
			json_object_put(message);
	return message;
}

/* Node answers while it bootstraps, when setImmediate would crash it. It sets process.pid afterwards. */
static void await_start(int connection, int caller)
{
	for (int i = 0; i < START_CHECKS; i++) {
		AUTO_JSON json_object *answer =
			evaluate(connection, caller, evaluation("!!globalThis.process?.pid"));
		if (!text_equal(json_text_at(answer, "/result/result/value"), "false"))
			return;
		poll(NULL, 0, LONGEST_NAP_MS);
	}
}

/* Node announces the workers that exist before it answers the request to be told of them. The agent finds
 * the others by itself, as it does one that is blocked now. */
static struct error *load_everywhere(int connection, int caller, const char *code)
{
	json_object *no_waiting = with_field(NULL, "waitForDebuggerOnStart", json_object_new_boolean(false));
	bool talking = call(connection, ID_WORKERS, "NodeWorker.enable", no_waiting) &&
	               call(connection, ID_LOAD, "Runtime.evaluate", evaluation(code));
	bool main_is_done = false;
	for (int pending_workers = 0; talking && (!main_is_done || pending_workers > 0);) {
		AUTO_JSON json_object *message =
			await_message(connection, caller, main_is_done ? WORKER_TIMEOUT_MS : -1);
		const char *event = json_text_at(message, "/method");
		talking = message;
		if (text_equal(event, "NodeWorker.attachedToWorker"))
			pending_workers +=
				load_in_worker(connection, json_text_at(message, "/params/sessionId"), code);
		else if (text_equal(event, "NodeWorker.receivedMessageFromWorker"))
			pending_workers--;
		if (id_of(message) != ID_LOAD)
			continue;
		const char *exception =
			json_text_at(message, "/result/exceptionDetails/exception/description");
		if (*exception)
			return error_new(NULL, "Node did not load the agent: %.*s",
			                 (int)strcspn(exception, "\n"), exception);
		main_is_done = true;
	}
	return main_is_done ? NULL : error_new(NULL, "Node's inspector did not answer");
}

/* _debugEnd is inspector.close(). The signal has also left a request in the event loop, which would open the
 * inspector again if the program is still too busy to have come to it. A program may have replaced the
 * globals, so later tries take the modules from the `require` of the debugger's console. */
static void ask_to_close(int connection, bool is_first_try)
{
	AUTO_FREE char *code =
		xformat("((end, later) => { try { later(() => later(end)) } finally { end() } })(%s)",
	                is_first_try ? "process._debugEnd, setImmediate"
	                             : "require('process')._debugEnd, require('timers').setImmediate");
	json_object_put(evaluate(connection, -1,
	                         with_field(evaluation(code), "includeCommandLineAPI",
	                                    json_object_new_boolean(!is_first_try))));
}

static bool still_listens(const struct visit *visit)
{
	CLEANUP(tcp_listeners_free) struct tcp_listeners now = tcp_listeners_of(visit->target.pid);
	return tcp_listeners_have(&now, &visit->inspector.listener);
}

/* A Node that is about to exit waits for its debuggers to leave, so each try ends by hanging up. */
static void close_inspector(const struct visit *visit, int connection)
{
	for (uint64_t patience = SECOND;; patience *= 2) {
		ask_to_close(connection, patience == SECOND);
		close_indirect(&connection);
		for (uint64_t deadline = clock_now() + patience; clock_now() < deadline;) {
			if (!still_listens(visit))
				return;
			poll(NULL, 0, patience == SECOND ? SHORTEST_NAP_MS : LONGEST_NAP_MS);
		}
		connection = inspector_connect(&visit->target, &visit->inspector);
	}
}

static struct error *visit_node(const void *context, int caller)
{
	const struct request *request = context;
	struct visit visit = {.caller = caller, .earlier = tcp_listeners_of(request->pid)};
	target_open(&visit.target, request->pid);
	node_view_open(&visit.view, request->pid);
	struct error *error = find_inspector(&visit, &visit.earlier) ? NULL : open_inspector(&visit);
	bool is_ours = !error && !tcp_listeners_have(&visit.earlier, &visit.inspector.listener);
	AUTO_CLOSE int connection = error ? -1 : inspector_connect(&visit.target, &visit.inspector);
	await_start(connection, is_ours ? -1 : caller);
	if (!error && guardian_is_awaited(caller))
		error = load_everywhere(connection, caller, request->code);
	if (is_ours)
		close_inspector(&visit, fd_take(&connection));
	tcp_listeners_free(&visit.earlier);
	tcp_listeners_free(&visit.asked);
	node_view_close(&visit.view);
	target_close(&visit.target);
	return error;
}

static struct error *inject(const struct target *target, const char *library)
{
	AUTO_JSON json_object *path = json_object_new_string(library);
	AUTO_FREE char *code = xformat("process.pid && process.dlopen({exports: {paused: true}}, %s)",
	                               json_object_to_json_string(path));
	struct error *error = guardian_run(
		"close-inspector", visit_node, &(struct request){target->pid, code}, ATTACH_TIMEOUT,
		"Node has not answered yet; should its inspector open, our process close-inspector will close it");
	return error ? error_with_remedy(error, remedy) : NULL;
}

const struct agent node_agent = {
	.runtime = "node",
	.program = "node",
	.example = "node -r \"$(jitstack path node)\" app.js",
	.file = "jitagent.node",
	.build_folder = "agent/v8/.libs",
	.if_missing = INSTALL_REMEDY,
	.variable = AGENT_VARIABLE("NODE"),
	.recognises = is_node,
	.inject = inject,
};
