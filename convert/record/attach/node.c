/* Loading the agent through Node's inspector, which SIGUSR1 opens. An inspector that we open, we close. */
#include <fcntl.h>
#include <signal.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#include "convert/record/attach/injectors.h"
#include "convert/record/attach/inspector.h"
#include "convert/record/attach/traits.h"

#define OPENING_TIMEOUT (5 * SECOND)

enum { DEFAULT_PORT = 9229, ID_WORKERS = 1, ID_LOAD, ID_OTHER };

static const char remedy[] = "start it with JITAGENT_OPTIONS=paused and -r \"$(jitstack path node)\"";

/* Other runtimes offer Node-API too, but only Node has node::Start. */
bool is_node(const struct target *target)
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

static bool is_among(const struct tcp_listeners *listeners, const struct tcp_listener *wanted)
{
	vector_each (listener, listeners)
		if (listener->inode == wanted->inode)
			return true;
	return false;
}

/* Tries only the sockets that have appeared since the signal, so the program's own servers get no request. */
static int connect_to_new_listener(const struct target *target, struct tcp_listeners *known,
                                   struct tcp_listener *opened)
{
	CLEANUP(tcp_listeners_free) struct tcp_listeners now = tcp_listeners_of(target->pid);
	vector_each (listener, &now) {
		if (is_among(known, listener))
			continue;
		vector_push(known, *listener);
		int connection = inspector_connect(target, listener);
		if (connection >= 0) {
			*opened = *listener;
			return connection;
		}
	}
	return -1;
}

/* `opened` is set if the inspector was closed before. */
static struct error *reach_inspector(const struct target *target, int *connection,
                                     struct tcp_listener *opened)
{
	CLEANUP(tcp_listeners_free) struct tcp_listeners known = tcp_listeners_of(target->pid);
	uint16_t port = expected_port(target);
	vector_each (listener, &known)
		if (listener->port == port && (*connection = inspector_connect(target, listener)) >= 0)
			return NULL;
	if (!target_catches_signal(target, SIGUSR1))
		return error_new(NULL, "Node does not handle SIGUSR1, by which its inspector is opened");
	uint64_t deadline = clock_now() + OPENING_TIMEOUT;
	kill(target->pid, SIGUSR1);
	while ((*connection = connect_to_new_listener(target, &known, opened)) < 0 &&
	       proc_is_alive(target->pid) && clock_nap_until(deadline))
		continue;
	if (*connection >= 0)
		return NULL;
	return error_new(
		NULL,
		"Node did not open its inspector: port %u is taken, or the program handles SIGUSR1 itself, "
		"or it is blocked in a synchronous call, after which the inspector will open and stay open",
		port);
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

/* Node announces the workers that exist before it answers the request to be told of them. */
static struct error *load_everywhere(int connection, const char *code)
{
	json_object *no_waiting = with_field(NULL, "waitForDebuggerOnStart", json_object_new_boolean(false));
	bool talking = call(connection, ID_WORKERS, "NodeWorker.enable", no_waiting) &&
	               call(connection, ID_LOAD, "Runtime.evaluate", evaluation(code));
	bool main_is_done = false;
	for (int pending_workers = 0; talking && (!main_is_done || pending_workers > 0);) {
		AUTO_JSON json_object *message = inspector_receive(connection);
		const char *event = json_text_at(message, "/method");
		talking = message;
		if (text_equal(event, "NodeWorker.attachedToWorker"))
			pending_workers +=
				load_in_worker(connection, json_text_at(message, "/params/sessionId"), code);
		else if (text_equal(event, "NodeWorker.receivedMessageFromWorker"))
			pending_workers--;
		if (strtol(json_text_at(message, "/id"), NULL, 10) != ID_LOAD)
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

static bool still_listens(const struct target *target, const struct tcp_listener *listener)
{
	CLEANUP(tcp_listeners_free) struct tcp_listeners now = tcp_listeners_of(target->pid);
	return is_among(&now, listener);
}

/* This is inspector.close(), which needs no `require`. The signal has also left a request in the event loop,
 * which would open the inspector again if the program is still too busy to have come to it. */
static struct error *close_inspector(const struct target *target, int connection,
                                     const struct tcp_listener *opened)
{
	uint64_t deadline = clock_now() + OPENING_TIMEOUT;
	call(connection, ID_OTHER, "Runtime.evaluate",
	     evaluation("setImmediate(() => setImmediate(process._debugEnd)); process._debugEnd()"));
	while (still_listens(target, opened))
		if (!clock_nap_until(deadline))
			return error_new(NULL, "Node's inspector is still open on port %u", opened->port);
	return NULL;
}

struct error *inject_into_node(const struct target *target, const char *library)
{
	AUTO_CLOSE int connection = -1;
	struct tcp_listener opened = {0};
	AUTO_JSON json_object *path = json_object_new_string(library);
	AUTO_FREE char *code =
		xformat("process.dlopen({exports: {paused: true}}, %s)", json_object_to_json_string(path));
	struct error *error =
		reach_inspector(target, &connection, &opened) ?: load_everywhere(connection, code);
	struct error *left_open = opened.inode ? close_inspector(target, connection, &opened) : NULL;
	if (!left_open)
		return error ? error_with_remedy(error, remedy) : NULL;
	error_free(error);
	return left_open;
}
