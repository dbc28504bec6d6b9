#include "convert/record/links.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/record/agent_files.h"

/* Reporting the code of a large program takes seconds. */
enum { STARTING_TIMEOUT_MS = 60000, STOPPING_TIMEOUT_MS = 10000, MESSAGES_PER_TURN = 256 };

/* A record may be written up to a round late. */
#define LATEST_RECORD (200 * MILLISECOND)

struct link {
	int fd;
	int32_t pid, parent; /* the parent is 0 unless the agent came with a fork */
	const char *address; /* at which the agent may call again */
	enum { LINK_UNKNOWN, LINK_ASKED, LINK_RECORDING, LINK_ENDED } state;
	struct agent_files files;
	struct control_files early_files;
	uint64_t time;   /* when it called; 0 for a process that ran before the recording */
	bool is_invited; /* by the samplers */
};

struct error *links_listen(struct links *links, char **option)
{
	const char *address = "";
	struct error *error = call_points_add(&links->call_points, NULL, &address);
	*option = xformat("recorder=%s", address);
	return error;
}

/* An agent that has ended meanwhile may still have left its early files, so a failure to send is none of
 * ours. */
static struct error *ask_to_record(struct links *links, struct link *link)
{
	struct control_message request = {CONTROL_RECORD};
	link->state = LINK_ENDED;
	if (!agent_files_create(&link->files, links->recording->folder, link->pid))
		return error_from_errno(NULL, "cannot make its agent's files");
	struct control_files files = link->files.open;
	struct error *error = NULL;
	link->is_invited = true;
	vector_each (sampler, links->samplers)
		error = error
		                ?: (*sampler)->ops->invite(
					   *sampler,
					   (struct agent_process){link->pid, link->parent, link->time},
					   &request, &files);
	if (error)
		return error;
	snprintf(request.text, sizeof(request.text), "%s", link->address);
	if (!control_send(link->fd, &request, &files))
		shutdown(link->fd, SHUT_RDWR);
	link->state = LINK_ASKED;
	return NULL;
}

static void announce_files(const struct links *links, const struct link *link)
{
	recording_add_marker(links->recording, link->pid, link->files.dump_name,
	                     link->time ? link->time + 1 : 0);
}

static struct error *take_answer(struct links *links, struct link *link, const struct control_message *answer)
{
	bool failed = answer->flags & CONTROL_FAILED;
	link->state = failed ? LINK_ENDED : LINK_RECORDING;
	links->served += !failed;
	control_files_close(&link->early_files);
	control_files_close(&link->files.open);
	/* An agent that was writing files of its own goes on with them, and the recording gets copies. */
	if (!failed && (answer->flags & CONTROL_FOR_RECORDER))
		announce_files(links, link);
	else
		agent_files_remove(&link->files);
	if (failed)
		return error_new(NULL, "its agent refused: %s", answer->text);
	if (!links->has_ended_sampling)
		vector_each (sampler, links->samplers)
			(*sampler)->ops->engage(*sampler, link->pid, answer->flags);
	return NULL;
}

struct error *links_add(struct links *links, int connection, const struct target *target)
{
	struct control_message answer;
	vector_push(&links->all, (struct link){connection, target->pid, .address = ""});
	struct link *link = vector_last(&links->all);
	/* Without this the agent cannot come back, and is of use all the same. */
	error_free(call_points_add(&links->call_points, target, &link->address));
	struct error *error = ask_to_record(links, link);
	if (error)
		return error;
	while (control_receive(connection, &answer, NULL, STARTING_TIMEOUT_MS))
		if (answer.kind == CONTROL_ANSWER)
			return take_answer(links, link, &answer);
	return error_new(NULL, "its agent did not answer");
}

void links_watch(const struct links *links, struct poll_list *list)
{
	vector_each (point, &links->call_points)
		vector_push(list, (struct pollfd){point->socket, POLLIN});
	vector_each (link, &links->all)
		vector_push(list, (struct pollfd){link->fd, POLLIN});
}

/* A process may load two copies of an agent, and one is enough. */
static bool is_recorded(const struct links *links, int32_t pid)
{
	vector_each (link, &links->all)
		if (link->pid == pid && link->is_invited && link->fd >= 0)
			return true;
	return false;
}

static void warn_of(const struct links *links, const struct link *link, struct error *error)
{
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		warnings_add(links->recording->warnings, "process %d: %s", link->pid, text);
}

/* The agent's files begin at the time that it gives. */
static void welcome(struct links *links, struct link *link, uint64_t time)
{
	uint64_t now = clock_now();
	link->time = time && time < now ? MAX(time, now - LATEST_RECORD) : now;
	if (links->has_ended_sampling)
		link->state = LINK_ENDED;
	else
		warn_of(links, link, ask_to_record(links, link));
}

static void end_link(struct links *links, struct link *link)
{
	if (link->state == LINK_ASKED && agent_files_fill(&link->files, &link->early_files)) {
		announce_files(links, link);
		links->served++;
	} else if (link->state == LINK_ASKED) {
		agent_files_remove(&link->files);
	}
	link->state = LINK_ENDED;
}

static void take_first_message(struct links *links, struct link *link, struct control_message *message)
{
	if (message->kind == CONTROL_NOTE)
		notes_take(&links->notes, message, link->pid, links->call_points.password);
	if (message->kind == CONTROL_HELLO && text_equal(message->text, links->call_points.password) &&
	    !is_recorded(links, link->pid))
		welcome(links, link, message->number);
	else
		link->state = LINK_ENDED;
}

/* The link may move. CONTROL_NEW_THREAD has done its job by waking us, since the rings tell the rest. */
static void take_message(struct links *links, struct link *link)
{
	struct control_message message;
	CLEANUP(control_files_close) struct control_files files;
	if (!control_receive(link->fd, &message, &files, 0)) {
		end_link(links, link);
	} else if (link->state == LINK_UNKNOWN) {
		take_first_message(links, link, &message);
	} else if (message.kind == CONTROL_ANSWER && link->state == LINK_ASKED) {
		warn_of(links, link, take_answer(links, link, &message));
	} else if (message.kind == CONTROL_EARLY_FILES && !link->early_files.count) {
		link->early_files = files;
		files.count = 0;
	} else if (message.kind == CONTROL_FORKED && files.count) {
		int connection = control_files_take(&files, 0);
		vector_push(&links->all, (struct link){connection, control_peer(connection).pid, link->pid,
		                                       link->address});
		struct link *child = vector_last(&links->all);
		if (is_recorded(links, child->pid))
			child->state = LINK_ENDED;
		else
			welcome(links, child, message.number);
	}
}

static void close_link(const struct links *links, struct link *link)
{
	close(link->fd);
	control_files_close(&link->early_files);
	agent_files_close(&link->files);
	if (link->is_invited)
		vector_each (sampler, links->samplers)
			(*sampler)->ops->release(*sampler, link->pid);
	link->fd = -1;
}

static bool has_news(int socket)
{
	return poll(&(struct pollfd){socket, POLLIN}, 1, 0) > 0;
}

static void serve_link(struct links *links, size_t index)
{
	for (int turn = 0; turn < MESSAGES_PER_TURN && links->all.items[index].state != LINK_ENDED &&
	                   has_news(links->all.items[index].fd);
	     turn++)
		take_message(links, &links->all.items[index]);
	struct link *link = &links->all.items[index];
	if (link->state == LINK_ENDED)
		close_link(links, link);
}

/* Links are served oldest first, so one that an exec has ended is gone before the new program's calls. */
void links_serve(struct links *links)
{
	vector_each (point, &links->call_points)
		for (int fd;
		     has_news(point->socket) && (fd = accept4(point->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
			vector_push(&links->all,
			            (struct link){fd, control_peer(fd).pid, .address = point->address});
	size_t kept = 0;
	for (size_t i = 0; i < links->all.count; i++)
		serve_link(links, i);
	vector_each (link, &links->all)
		if (link->fd >= 0)
			links->all.items[kept++] = *link;
	links->all.count = kept;
}

void links_end_sampling(struct links *links)
{
	links_serve(links);
	links->has_ended_sampling = true;
	notes_finish(&links->notes, links->recording->warnings);
	call_points_close(&links->call_points);
}

void links_finish(struct links *links)
{
	uint64_t deadline = clock_now() + STOPPING_TIMEOUT_MS * MILLISECOND;
	if (!links->recording)
		return;
	if (!links->has_ended_sampling)
		links_end_sampling(links);
	vector_each (link, &links->all) {
		shutdown(link->fd, SHUT_WR);
		/* A child of a process that is gone may hold its connection open. */
		if (link->state == LINK_UNKNOWN ||
		    (link->state == LINK_RECORDING && !proc_is_alive(link->pid)))
			link->state = LINK_ENDED;
	}
	do
		links_serve(links);
	while (links->all.count && clock_nap_until(deadline));
	vector_each (link, &links->all)
		close_link(links, link);
	vector_free(&links->all);
	call_points_free(&links->call_points);
}
