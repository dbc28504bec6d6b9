#include "convert/record/agents/agent_connections.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/record/agents/agent_files.h"

/* Reporting the code of a large program takes seconds. */
enum { STARTING_TIMEOUT_MS = 60000, STOPPING_TIMEOUT_MS = 10000, MESSAGES_PER_TURN = 256 };

/* A record may be written up to a round late. */
#define LATEST_RECORD (200 * MILLISECOND)

struct agent_connection {
	int fd;
	int32_t pid, parent; /* the parent is 0 unless the agent came with a fork */
	const char *address; /* at which the agent may call again */
	enum { AGENT_UNKNOWN, AGENT_ASKED, AGENT_RECORDING, AGENT_ENDED } state;
	struct agent_files files;
	struct control_files early_files;
	uint64_t time;   /* when it called; 0 for a process that ran before the recording */
	bool is_invited; /* by the samplers */
};

struct error *agent_connections_listen(struct agent_connections *agents, char **option)
{
	const char *address = "";
	struct error *error = call_points_add(&agents->call_points, NULL, &address);
	*option = xformat("recorder=%s", address);
	return error;
}

/* An agent that has ended meanwhile may still have left its early files, so a failure to send is none of
 * ours. */
static struct error *ask_to_record(struct agent_connections *agents, struct agent_connection *connection)
{
	struct control_message request = {CONTROL_RECORD};
	connection->state = AGENT_ENDED;
	if (!agent_files_create(&connection->files, agents->recording->agents_folder, connection->pid))
		return error_from_errno(NULL, "cannot make its agent's files");
	struct control_files files = connection->files.open;
	struct error *error = NULL;
	connection->is_invited = true;
	vector_each (sampler, agents->samplers)
		error = error
		                ?: (*sampler)->ops->invite(*sampler,
		                                           (struct agent_process){connection->pid,
		                                                                  connection->parent,
		                                                                  connection->time},
		                                           &request, &files);
	if (error)
		return error;
	snprintf(request.text, sizeof(request.text), "%s", connection->address);
	if (!control_send(connection->fd, &request, &files))
		shutdown(connection->fd, SHUT_RDWR);
	connection->state = AGENT_ASKED;
	return NULL;
}

static void announce_files(const struct agent_connections *agents, const struct agent_connection *connection)
{
	recording_add_marker(agents->recording, connection->pid, connection->files.dump_name,
	                     connection->time ? connection->time + 1 : 0);
	if (!connection->files.leaves_plain_name)
		jit_watch_note_agent(&agents->recording->watch, connection->pid);
}

static struct error *take_answer(struct agent_connections *agents, struct agent_connection *connection,
                                 const struct control_message *answer)
{
	bool failed = answer->flags & CONTROL_FAILED;
	connection->state = failed ? AGENT_ENDED : AGENT_RECORDING;
	agents->served += !failed;
	control_files_close(&connection->early_files);
	control_files_close(&connection->files.open);
	/* An agent that was writing files of its own goes on with them, and the recording gets copies. */
	if (!failed && (answer->flags & CONTROL_FOR_RECORDER))
		announce_files(agents, connection);
	else
		agent_files_remove(&connection->files);
	if (connection->files.has_queue)
		sample_store_set_agent(agents->recording->store, connection->pid, connection->files.spools);
	if (failed)
		return error_new(NULL, "its agent refused: %s", answer->text);
	if (!agents->has_ended_sampling)
		vector_each (sampler, agents->samplers)
			(*sampler)->ops->engage(*sampler, connection->pid, answer->flags);
	return NULL;
}

struct error *agent_connections_add(struct agent_connections *agents, int socket, const struct target *target)
{
	struct control_message answer;
	vector_push(&agents->all, (struct agent_connection){socket, target->pid, .address = ""});
	struct agent_connection *connection = vector_last(&agents->all);
	/* Without this the agent cannot come back, and is of use all the same. */
	error_free(call_points_add(&agents->call_points, target, &connection->address));
	struct error *error = ask_to_record(agents, connection);
	if (error)
		return error;
	while (control_receive(socket, &answer, NULL, STARTING_TIMEOUT_MS))
		if (answer.kind == CONTROL_ANSWER)
			return take_answer(agents, connection, &answer);
	return error_new(NULL, "its agent did not answer");
}

void agent_connections_watch(const struct agent_connections *agents, struct poll_list *list)
{
	vector_each (point, &agents->call_points)
		vector_push(list, (struct pollfd){point->socket, POLLIN});
	vector_each (connection, &agents->all)
		vector_push(list, (struct pollfd){connection->fd, POLLIN});
}

enum connection_state agent_connections_state(const struct agent_connections *agents, int32_t pid)
{
	vector_each (connection, &agents->all)
		if (connection->pid == pid && connection->is_invited && connection->fd >= 0)
			return connection->state == AGENT_ASKED ? CONNECTION_ASKED : CONNECTION_RECORDING;
	return CONNECTION_NONE;
}

/* A process may load two copies of an agent, and one is enough. */
static bool is_recorded(const struct agent_connections *agents, int32_t pid)
{
	return agent_connections_state(agents, pid) != CONNECTION_NONE;
}

static void warn_of(const struct agent_connections *agents, const struct agent_connection *connection,
                    struct error *error)
{
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		warnings_add(agents->recording->warnings, "process %d: %s", connection->pid, text);
}

/* The agent's files begin at the time that it gives. */
static void welcome(struct agent_connections *agents, struct agent_connection *connection, uint64_t time)
{
	uint64_t now = clock_now();
	connection->time = time && time < now ? MAX(time, now - LATEST_RECORD) : now;
	if (agents->has_ended_sampling)
		connection->state = AGENT_ENDED;
	else
		warn_of(agents, connection, ask_to_record(agents, connection));
}

void agent_connections_add_late(struct agent_connections *agents, int socket, int32_t pid)
{
	if (is_recorded(agents, pid)) {
		close(socket);
		return;
	}
	vector_push(&agents->all, (struct agent_connection){socket, pid, .address = ""});
	welcome(agents, vector_last(&agents->all), 0);
}

static void end_connection(struct agent_connections *agents, struct agent_connection *connection)
{
	if (connection->state == AGENT_ASKED &&
	    agent_files_fill(&connection->files, &connection->early_files)) {
		announce_files(agents, connection);
		agents->served++;
	} else if (connection->state == AGENT_ASKED) {
		agent_files_remove(&connection->files);
	}
	connection->state = AGENT_ENDED;
}

static void take_first_message(struct agent_connections *agents, struct agent_connection *connection,
                               struct control_message *message)
{
	if (message->kind == CONTROL_NOTE)
		notes_take(&agents->notes, message, connection->pid, agents->call_points.password);
	if (message->kind == CONTROL_HELLO && text_equal(message->text, agents->call_points.password) &&
	    !is_recorded(agents, connection->pid))
		welcome(agents, connection, message->number);
	else
		connection->state = AGENT_ENDED;
}

/* The connection may move. CONTROL_NEW_THREAD has done its job by waking us, since the rings tell the rest.
 */
static void take_message(struct agent_connections *agents, struct agent_connection *connection)
{
	struct control_message message;
	CLEANUP(control_files_close) struct control_files files;
	if (!control_receive(connection->fd, &message, &files, 0)) {
		end_connection(agents, connection);
	} else if (connection->state == AGENT_UNKNOWN) {
		take_first_message(agents, connection, &message);
	} else if (message.kind == CONTROL_ANSWER && connection->state == AGENT_ASKED) {
		warn_of(agents, connection, take_answer(agents, connection, &message));
	} else if (message.kind == CONTROL_CHOSEN_THREAD && connection->is_invited) {
		vector_each (sampler, agents->samplers)
			if ((*sampler)->ops->signal_thread)
				(*sampler)->ops->signal_thread(*sampler, connection->pid,
				                               (int32_t)message.number);
	} else if (message.kind == CONTROL_EARLY_FILES && !connection->early_files.count) {
		connection->early_files = files;
		files.count = 0;
	} else if (message.kind == CONTROL_FORKED && files.count) {
		int socket = control_files_take(&files, 0);
		vector_push(&agents->all, (struct agent_connection){socket, control_peer(socket).pid,
		                                                    connection->pid, connection->address});
		struct agent_connection *child = vector_last(&agents->all);
		if (is_recorded(agents, child->pid))
			child->state = AGENT_ENDED;
		else
			welcome(agents, child, message.number);
	}
}

static void close_connection(const struct agent_connections *agents, struct agent_connection *connection)
{
	close(connection->fd);
	control_files_close(&connection->early_files);
	if (connection->files.has_queue)
		sample_store_set_agent(agents->recording->store, connection->pid, NULL);
	agent_files_close(&connection->files);
	if (connection->is_invited)
		vector_each (sampler, agents->samplers)
			(*sampler)->ops->release(*sampler, connection->pid);
	connection->fd = -1;
}

static bool has_news(int socket)
{
	return poll(&(struct pollfd){socket, POLLIN}, 1, 0) > 0;
}

static void serve_connection(struct agent_connections *agents, size_t index)
{
	for (int turn = 0; turn < MESSAGES_PER_TURN && agents->all.items[index].state != AGENT_ENDED &&
	                   has_news(agents->all.items[index].fd);
	     turn++)
		take_message(agents, &agents->all.items[index]);
	struct agent_connection *connection = &agents->all.items[index];
	if (connection->state == AGENT_ENDED)
		close_connection(agents, connection);
}

static void note_progress(const struct agent_connections *agents, const struct agent_connection *connection)
{
	uint64_t from =
		connection->state == AGENT_RECORDING ? agent_files_oldest_spooled(&connection->files) : 0;
	if (from != UINT64_MAX)
		sample_store_await_agent(agents->recording->store, connection->pid, from);
}

/* Connections are served oldest first, so one that an exec has ended is gone before the new program's calls.
 */
void agent_connections_serve(struct agent_connections *agents)
{
	vector_each (point, &agents->call_points)
		for (int fd;
		     has_news(point->socket) && (fd = accept4(point->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
			vector_push(&agents->all, (struct agent_connection){fd, control_peer(fd).pid,
			                                                    .address = point->address});
	size_t kept = 0;
	for (size_t i = 0; i < agents->all.count; i++)
		serve_connection(agents, i);
	vector_each (connection, &agents->all)
		if (connection->fd >= 0)
			agents->all.items[kept++] = *connection;
	agents->all.count = kept;
	vector_each (connection, &agents->all)
		note_progress(agents, connection);
}

void agent_connections_end_sampling(struct agent_connections *agents)
{
	agent_connections_serve(agents);
	agents->has_ended_sampling = true;
	notes_finish(&agents->notes, agents->recording->warnings);
	call_points_close(&agents->call_points);
}

void agent_connections_finish(struct agent_connections *agents)
{
	uint64_t deadline = clock_now() + STOPPING_TIMEOUT_MS * MILLISECOND;
	if (!agents->recording)
		return;
	if (!agents->has_ended_sampling)
		agent_connections_end_sampling(agents);
	vector_each (connection, &agents->all) {
		shutdown(connection->fd, SHUT_WR);
		/* A child of a process that is gone may hold its connection open. */
		if (connection->state == AGENT_UNKNOWN ||
		    (connection->state == AGENT_RECORDING && !proc_is_alive(connection->pid)))
			connection->state = AGENT_ENDED;
	}
	do
		agent_connections_serve(agents);
	while (agents->all.count && clock_nap_until(deadline));
	vector_each (connection, &agents->all)
		close_connection(agents, connection);
	vector_free(&agents->all);
	call_points_free(&agents->call_points);
}
