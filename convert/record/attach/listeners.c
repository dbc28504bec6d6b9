#include "convert/record/attach/listeners.h"

#include <dirent.h>
#include <unistd.h>

#include "common/base/text.h"

/* Columns of the kernel's tables, and their values for a socket that listens. */
enum {
	TCP_ADDRESS = 1,
	TCP_STATE = 3,
	TCP_INODE = 9,
	UNIX_FLAGS = 3,
	UNIX_INODE = 6,
	UNIX_NAME = 7,
	COLUMNS = 10
};
static const char tcp_listening[] = "0A", unix_listening[] = "00010000";

/* A table of /proc/PID/net, and which of its sockets are the process's. */
struct socket_table {
	char *text, *rest;
	struct int_map own_inodes;
	const char *columns[COLUMNS];
};

void each_descriptor(int32_t pid, descriptor_visitor *visit, void *context)
{
	AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
	DIR *fds = opendir(path);
	if (!fds)
		return;
	for (const struct dirent *entry; (entry = readdir(fds));) {
		char link[64] = "";
		if (readlinkat(dirfd(fds), entry->d_name, link, sizeof(link) - 1) > 0)
			visit(context, pid, entry->d_name, link);
	}
	closedir(fds);
}

static void note_socket(void *inodes, int32_t pid, const char *fd, const char *link)
{
	const char *inode = text_after(link, "socket:[");
	if (inode)
		int_map_set(inodes, strtoull(inode, NULL, 10), 1);
}

static struct socket_table socket_table_open(int32_t pid, const char *name)
{
	struct socket_table table = {.text = proc_read(pid, name, NULL)};
	table.rest = table.text;
	each_descriptor(pid, note_socket, &table.own_inodes);
	return table;
}

/* Moves to the process's next socket, and returns its inode; 0 at the end. */
static uint64_t socket_table_next(struct socket_table *table, size_t inode_column)
{
	for (char *line; (line = strsep(&table->rest, "\n"));) {
		for (size_t i = 0; i < COLUMNS; i++)
			table->columns[i] = strtok_r(i ? NULL : line, " ", &line) ?: "";
		uint64_t inode = strtoull(table->columns[inode_column], NULL, 10);
		if (int_map_get(&table->own_inodes, inode))
			return inode;
	}
	return 0;
}

static void socket_table_close(struct socket_table *table)
{
	free(table->text);
	int_map_free(&table->own_inodes);
}

/* "0100007F:240D": the address as one or four words of memory, then the port. */
static struct tcp_listener parse_listener(const char *text, uint64_t inode)
{
	enum { WORD_DIGITS = 8, MOST_WORDS = 4 };
	uint32_t words[MOST_WORDS] = {0};
	size_t digits = strcspn(text, ":");
	for (size_t i = 0; i < MIN(digits / WORD_DIGITS, MOST_WORDS); i++) {
		AUTO_FREE char *word = xmemdup(text + i * WORD_DIGITS, WORD_DIGITS);
		words[i] = strtoul(word, NULL, 16);
	}
	struct tcp_listener listener = {inode, strtoul(text + digits + 1, NULL, 16)};
	if (digits == WORD_DIGITS) {
		listener.address.v4 = (struct sockaddr_in){AF_INET, htons(listener.port), {words[0]}};
		listener.address_size = sizeof(listener.address.v4);
	} else {
		listener.address.v6 = (struct sockaddr_in6){AF_INET6, htons(listener.port)};
		memcpy(&listener.address.v6.sin6_addr, words, sizeof(words));
		listener.address_size = sizeof(listener.address.v6);
	}
	return listener;
}

struct tcp_listeners tcp_listeners_of(int32_t pid)
{
	static const char *const names[] = {"net/tcp", "net/tcp6"};
	struct tcp_listeners listeners = {0};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		CLEANUP(socket_table_close) struct socket_table table = socket_table_open(pid, names[i]);
		for (uint64_t inode; (inode = socket_table_next(&table, TCP_INODE));)
			if (text_equal(table.columns[TCP_STATE], tcp_listening))
				vector_push(&listeners, parse_listener(table.columns[TCP_ADDRESS], inode));
	}
	return listeners;
}

bool tcp_listeners_have(const struct tcp_listeners *listeners, const struct tcp_listener *wanted)
{
	vector_each (listener, listeners)
		if (listener->inode == wanted->inode)
			return true;
	return false;
}

void tcp_listeners_free(struct tcp_listeners *listeners)
{
	vector_free(listeners);
}

char *unix_listener_of(int32_t pid, const char *prefix)
{
	CLEANUP(socket_table_close) struct socket_table table = socket_table_open(pid, "net/unix");
	while (socket_table_next(&table, UNIX_INODE)) {
		const char *name = table.columns[UNIX_NAME];
		if (text_after(name, prefix) && text_equal(table.columns[UNIX_FLAGS], unix_listening))
			return xstrdup(name);
	}
	return NULL;
}
