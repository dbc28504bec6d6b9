#include "convert/record/links.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/message.h"

/* Reporting the code of a large program takes seconds. */
enum { STARTING_TIMEOUT_MS = 60000, STOPPING_TIMEOUT_MS = 10000 };

static const char *const suffixes[] = {[CONTROL_DUMP] = "dump", [CONTROL_JOURNAL] = "journal"};

struct link {
	int fd;
	int32_t pid;
	enum { LINK_UNKNOWN, LINK_ASKED, LINK_RECORDING, LINK_ENDED } state;
	char *stem;    /* of its files' names */
	uint64_t time; /* when it was asked; 0 for a process that ran before the recording */
	struct timer_feed *feed;
};

void links_init(struct links *links, struct recording *recording, uint64_t timer_period)
{
	*links = (struct links){recording, timer_period, -1};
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
	if (bind(links->listener, (struct sockaddr *)&address, control_address(&address, name)) || listen(links->listener, SOMAXCONN))
		return error_from_errno(NULL, "cannot listen for agents");
	*option = xformat("recorder=%s:%s", name, links->password);
	return NULL;
}

static char *file_name(const struct link *link, enum control_file which)
{
	return xformat("%s.%s", link->stem, suffixes[which]);
}

/* After an exec, or when a pid comes round again, the plain name is taken. */
static bool create_files(const struct folder *folder, struct link *link, struct control_files *files)
{
	for (unsigned number = 1; files->count < ARRAY_SIZE(suffixes);) {
		if (!files->count) {
			free(link->stem);
			link->stem = xformat(number > 1 ? "jit-%d.%u" : "jit-%d", link->pid, number);
			number++;
		}
		AUTO_FREE char *name = file_name(link, files->count);
		int fd = folder_create_file(folder, name);
		if (fd >= 0)
			files->fds[files->count++] = fd;
		else if (errno != EEXIST || files->count)
			return false;
	}
	return true;
}

static void remove_files(const struct links *links, const struct link *link)
{
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		AUTO_FREE char *name = file_name(link, i);
		unlinkat(links->recording->folder->fd, name, 0);
	}
}

static struct error *ask_to_record(struct links *links, struct link *link)
{
	CLEANUP(control_files_close) struct control_files files = {0};
	link->state = LINK_ENDED;
	if (!create_files(links->recording->folder, link, &files))
		return error_from_errno(NULL, "cannot make its agent's files");
	if (links->timer_period && !(link->feed = timer_feed_new(links->recording, link->pid, link->time)))
		return error_from_errno(NULL, "cannot make a pool for its samples");
	if (link->feed)
		files.fds[files.count++] = dup(link->feed->pool_fd);
	if (!control_send(link->fd, &(struct control_message){CONTROL_RECORD, .number = links->timer_period}, &files))
		return error_from_errno(NULL, "cannot reach its agent");
	link->state = LINK_ASKED;
	return NULL;
}

static struct error *take_answer(struct links *links, struct link *link, const struct control_message *answer)
{
	AUTO_FREE char *dump = file_name(link, CONTROL_DUMP);
	bool failed = answer->flags & CONTROL_FAILED;
	link->state = failed ? LINK_ENDED : LINK_RECORDING;
	links->served += !failed;
	/* An agent that was writing files of its own goes on with them, and the recording gets copies. */
	if (!failed && (answer->flags & CONTROL_FOR_RECORDER))
		recording_add_marker(links->recording, link->pid, dump, link->time ? link->time + 1 : 0);
	else
		remove_files(links, link);
	return failed ? error_new(NULL, "its agent refused: %s", answer->text) : NULL;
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
static bool is_welcome(const struct links *links, const struct link *caller, const struct control_message *hello)
{
	vector_each (link, &links->all)
		if (link->pid == caller->pid && (link->state == LINK_ASKED || link->state == LINK_RECORDING))
			return false;
	return hello->kind == CONTROL_HELLO && text_equal(hello->text, links->password);
}

static void take_message(struct links *links, struct link *link)
{
	struct control_message message;
	struct error *error = NULL;
	if (!control_receive(link->fd, &message, NULL, 0) || (link->state == LINK_UNKNOWN && !is_welcome(links, link, &message))) {
		link->state = LINK_ENDED;
	} else if (link->state == LINK_UNKNOWN) {
		link->time = clock_now();
		error = ask_to_record(links, link);
	} else if (link->state == LINK_ASKED) {
		error = take_answer(links, link, &message);
	}
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		warnings_add(links->recording->warnings, "process %d: %s", link->pid, text);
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
		free(link->stem);
		timer_feed_free(link->feed);
	}
	links->all.count = kept;
}

/* Links are served oldest first, so one that an exec has ended is gone before the new program's calls. */
void links_serve(struct links *links)
{
	for (int fd; links->listener >= 0 && (fd = accept4(links->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
		vector_push(&links->all, (struct link){fd, control_peer(fd).pid});
	vector_each (link, &links->all) {
		if (link->state != LINK_ENDED && poll(&(struct pollfd){link->fd, POLLIN}, 1, 0) > 0)
			take_message(links, link);
		if (link->feed)
			timer_feed_drain(link->feed);
	}
	drop_ended_links(links);
}

void links_finish(struct links *links)
{
	uint64_t deadline = clock_now() + STOPPING_TIMEOUT_MS * MILLISECOND;
	close_indirect(&links->listener);
	vector_each (link, &links->all) {
		shutdown(link->fd, SHUT_WR);
		link->state = link->state == LINK_UNKNOWN ? LINK_ENDED : link->state;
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
