#include "convert/record/links.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/record/agent_files.h"

/* Reporting the code of a large program takes seconds. */
enum { STARTING_TIMEOUT_MS = 60000, STOPPING_TIMEOUT_MS = 10000 };

struct link {
	int fd;
	int32_t pid, parent; /* the parent is 0 unless the agent came with a fork */
	enum { LINK_UNKNOWN, LINK_ASKED, LINK_RECORDING, LINK_ENDED } state;
	struct agent_files files;
	uint64_t time; /* when it was asked; 0 for a process that ran before the recording */
	struct timer_feed *feed;
};

void links_init(struct links *links, struct recording *recording, struct perf_sampler *perf,
                uint64_t timer_period)
{
	*links = (struct links){recording, perf, timer_period, -1};
}

/* Anyone can see the socket's name, but only the command's descendants have the password. */
struct error *links_listen(struct links *links, char **option)
{
	uint64_t random[2];
	struct sockaddr_un address;
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return error_from_errno(NULL, "cannot get random numbers");
	AUTO_FREE char *name = xformat("jitstack-%d-%" PRIx64, getpid(), random[0]);
	links->password = xformat("%" PRIx64, random[1]);
	links->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (bind(links->listener, (struct sockaddr *)&address, control_address(&address, name)) ||
	    listen(links->listener, SOMAXCONN))
		return error_from_errno(NULL, "cannot listen for agents");
	*option = xformat("recorder=%s:%s", name, links->password);
	return NULL;
}

static struct error *ask_to_record(struct links *links, struct link *link)
{
	link->state = LINK_ENDED;
	if (!agent_files_create(&link->files, links->recording->folder, link->pid))
		return error_from_errno(NULL, "cannot make its agent's files");
	if (links->timer_period &&
	    !(link->feed = timer_feed_new(links->recording, link->pid, link->parent, link->time)))
		return error_from_errno(NULL, "cannot make a pool for its samples");
	struct control_files files = link->files.open;
	if (link->feed)
		files.fds[files.count++] = link->feed->pool_fd;
	bool offers_traps = links->perf->rings.count && perf_sampler_can_trap(links->perf, link->pid);
	if (!control_send(link->fd,
	                  &(struct control_message){CONTROL_RECORD, offers_traps ? CONTROL_TRAPS : 0,
	                                            links->timer_period},
	                  &files))
		return error_from_errno(NULL, "cannot reach its agent");
	link->state = LINK_ASKED;
	return NULL;
}

static struct error *take_answer(struct links *links, struct link *link, const struct control_message *answer)
{

	bool failed = answer->flags & CONTROL_FAILED;
	link->state = failed ? LINK_ENDED : LINK_RECORDING;
	links->served += !failed;
	/* An agent that was writing files of its own goes on with them, and the recording gets copies. */
	if (!failed && (answer->flags & CONTROL_FOR_RECORDER))
		recording_add_marker(links->recording, link->pid, link->files.dump_name,
		                     link->time ? link->time + 1 : 0);
	else
		agent_files_remove(&link->files, links->recording->folder);
	if (failed)
		return error_new(NULL, "its agent refused: %s", answer->text);
	return (answer->flags & CONTROL_TRAPS) && !links->is_finishing
	               ? perf_sampler_trap(links->perf, link->pid)
	               : NULL;
}

struct error *links_add(struct links *links, int connection, int32_t pid)
{
	struct control_message answer;
	vector_push(&links->all, (struct link){connection, pid});
	struct link *link = vector_last(&links->all);
	struct error *error = ask_to_record(links, link);
	if (error)
		return error;
	if (control_receive(connection, &answer, NULL, STARTING_TIMEOUT_MS))
		return take_answer(links, link, &answer);
	return error_new(NULL, "its agent did not answer");
}

void links_watch(const struct links *links, struct poll_list *list)
{
	vector_push(list, (struct pollfd){links->listener, POLLIN});
	vector_each (link, &links->all)
		vector_push(list, (struct pollfd){link->fd, POLLIN});
}

/* A process may load two copies of an agent, and one is enough. */
static bool is_welcome(const struct links *links, const struct link *caller,
                       const struct control_message *hello)
{
	vector_each (link, &links->all)
		if (link->pid == caller->pid && (link->state == LINK_ASKED || link->state == LINK_RECORDING))
			return false;
	return hello->kind == CONTROL_HELLO && text_equal(hello->text, links->password);
}

static void warn_of(const struct links *links, const struct link *link, struct error *error)
{
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		warnings_add(links->recording->warnings, "process %d: %s", link->pid, text);
}

static void add_child(struct links *links, int32_t parent, int connection)
{
	vector_push(&links->all,
	            (struct link){connection, control_peer(connection).pid, parent, .time = clock_now()});
	struct link *child = vector_last(&links->all);
	if (links->is_finishing)
		child->state = LINK_ENDED;
	else
		warn_of(links, child, ask_to_record(links, child));
}

/* The link may move. */
static void take_message(struct links *links, struct link *link)
{
	struct control_message message;
	CLEANUP(control_files_close) struct control_files files;
	bool has_message = control_receive(link->fd, &message, &files, 0);
	if (has_message && link->state == LINK_UNKNOWN && message.kind == CONTROL_NOTE)
		notes_take(&links->notes, &message, link->pid, links->password);
	if (!has_message || (link->state == LINK_UNKNOWN && !is_welcome(links, link, &message))) {
		if (link->state == LINK_RECORDING)
			traps_remove(&links->perf->traps, link->pid);
		link->state = LINK_ENDED;
	} else if (link->state == LINK_UNKNOWN) {
		link->time = clock_now();
		warn_of(links, link, ask_to_record(links, link));
	} else if (link->state == LINK_ASKED) {
		warn_of(links, link, take_answer(links, link, &message));
	} else if (message.kind == CONTROL_FORKED && files.count) {
		add_child(links, link->pid, control_files_take(&files, 0));
	}
}

static void drop_ended_links(struct links *links)
{
	size_t kept = 0;
	vector_each (link, &links->all) {
		if (link->state != LINK_ENDED) {
			links->all.items[kept++] = *link;
			continue;
		}
		close(link->fd);
		agent_files_close(&link->files);
		timer_feed_free(link->feed);
	}
	links->all.count = kept;
}

static bool has_news(int socket)
{
	return poll(&(struct pollfd){socket, POLLIN}, 1, 0) > 0;
}

/* Links are served oldest first, so one that an exec has ended is gone before the new program's calls. */
void links_serve(struct links *links)
{
	for (int fd;
	     has_news(links->listener) && (fd = accept4(links->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
		vector_push(&links->all, (struct link){fd, control_peer(fd).pid});
	for (size_t i = 0; i < links->all.count; i++) {
		if (links->all.items[i].state != LINK_ENDED && has_news(links->all.items[i].fd))
			take_message(links, &links->all.items[i]);
		if (links->all.items[i].feed)
			timer_feed_drain(links->all.items[i].feed);
	}
	drop_ended_links(links);
}

void links_finish(struct links *links)
{
	uint64_t deadline = clock_now() + STOPPING_TIMEOUT_MS * MILLISECOND;
	/* The last notes may have come just before the command ended. */
	links_serve(links);
	if (links->recording)
		notes_finish(&links->notes, links->recording->warnings);
	close_indirect(&links->listener);
	links->is_finishing = true;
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
		link->state = LINK_ENDED;
	drop_ended_links(links);
	vector_free(&links->all);
	free(links->password);
	links->password = NULL;
}
