/* Starts the agent in Node, whose own JavaScript reads NODE_CHANNEL_FD before it loads the program or
 * anything that --require names. The agent does not come in as an addon, so whatever the program is forbidden
 * stays forbidden, and no option can make Node refuse to start. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/preload/preload.h"
#include "common/base/alloc.h"
#include "common/control/environment.h"
#include "common/control/handover.h"
#include "common/control/note.h"

#define NODE_START "_ZN4node5StartEiPPc"

/* Node cannot make a snapshot of a heap while it has handles that are not its own. */
static const char *const snapshot_options[] = {"--build-snapshot", "--build-snapshot-config", "--build-sea",
                                               "--experimental-sea-config"};
static const char *const restricting_options[] = {"--permission", "--experimental-permission", "--no-addons"};

static const char *snapshot_option, *restricting_option;

/* The option that a word is, with or without a value. Node takes underscores for dashes. */
static const char *match(const char *word, size_t length, const char *const *options, size_t count)
{
	for (; count; count--, options++) {
		size_t i = 0;
		while (i < length && (*options)[i] && (*options)[i] == (word[i] == '_' ? '-' : word[i]))
			i++;
		if (!(*options)[i] && (i == length || word[i] == '='))
			return *options;
	}
	return NULL;
}

static void take_word(const char *word, size_t length)
{
	snapshot_option =
		snapshot_option ?: match(word, length, snapshot_options, ARRAY_SIZE(snapshot_options));
	restricting_option =
		restricting_option
			?: match(word, length, restricting_options, ARRAY_SIZE(restricting_options));
}

/* musl gives a constructor no arguments. */
static void read_arguments(void)
{
	char chunk[4096], word[64];
	size_t length = 0;
	int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	for (ssize_t size; (size = read(fd, chunk, sizeof(chunk))) > 0;) {
		for (ssize_t i = 0; i < size; i++) {
			if (!chunk[i]) {
				take_word(word, length);
				length = 0;
			} else if (length < sizeof(word)) {
				word[length++] = chunk[i];
			}
		}
	}
	close(fd);
}

static int is_node(struct dl_phdr_info *file, size_t size, void *unused)
{
	return loaded_file_export(file, NODE_START, NULL) != NULL;
}

/* The arguments are read now, since --title writes over them. */
static void prepare(void)
{
	if (!dl_iterate_phdr(is_node, NULL))
		return;
	read_arguments();
	for (const char *at = environment_value(environ, "NODE_OPTIONS"); at && *at;
	     at += strspn(at, " \"")) {
		size_t length = strcspn(at, " \"");
		take_word(at, length);
		at += length;
	}
}

static void start_agent(void *isolate, void *unused)
{
	void (*start)(void) = agent_entry(AGENT_VARIABLE("NODE"), "jitagent_node_start");
	if (!start)
		return;
	start();
	if (restricting_option)
		note_of_self(restricting_option,
		             " forbids addons, and still does; its agent was loaded from outside JavaScript");
}

/* Node holds the lock of its environment now, so the work is left to V8's next check for interrupts. */
static void may_be_starting(void)
{
	static atomic_bool has_started;
	if (has_started || !find_symbol(RTLD_DEFAULT, NODE_START))
		return;
	void *(*current_isolate)(void) = find_symbol(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv");
	void (*request_interrupt)(void *, void (*)(void *, void *), void *) =
		find_symbol(RTLD_DEFAULT, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_");
	void *isolate = current_isolate && request_interrupt ? current_isolate() : NULL;
	if (!isolate || atomic_exchange(&has_started, true))
		return;
	if (snapshot_option)
		note_of_self("it has no agent, since ", snapshot_option, " would put that into the snapshot");
	else
		request_interrupt(isolate, start_agent, NULL);
}

const struct agent_loader node_loader = {prepare, "NODE_CHANNEL_FD", may_be_starting};
