/* jitstack with another entry point: the linker's --wrap sends the start of the program here.
 *
 *     fuzz TARGET -OPTION... CORPUS...    runs libFuzzer, in a build with sanitizers
 *     fuzz TARGET FILE...                 runs each of the target's commands on each file */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "common/base/text.h"
#include "convert/io/file.h"
#include "tests/fuzz/targets.h"

enum { PID_OFFSET = 20, MOST_WORDS = 16 };

int jitstack_main(int argc, char **argv) __asm__("__real_main");
int harness_main(int argc, char **argv) __asm__("__wrap_main");
__attribute__((weak)) int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8_t *, size_t));

static const struct fuzz_target *target;
static size_t command_count;

static char *with_pid(const char *pattern, uint32_t pid)
{
	const char *mark = strchr(pattern, '@');
	return mark ? xformat("%.*s%u%s", (int)(mark - pattern), pattern, pid, mark + 1) : xstrdup(pattern);
}

/* The recording of pid 7 is made up, and takes any input that fits no other. */
static uint32_t choose_recording(const uint8_t *bytes, size_t size)
{
	struct cursor header = cursor_over(bytes, size, false);
	cursor_take(&header, PID_OFFSET);
	uint32_t pid = cursor_u32(&header);
	AUTO_FREE char *recording = with_pid("@.data", pid);
	return is_regular_file(recording) ? pid : 7;
}

static void run_command(const uint8_t *bytes, size_t size, size_t number)
{
	uint32_t pid = choose_recording(bytes, size);
	AUTO_FREE char *path = with_pid(target->file, pid),
		       *command = with_pid(target->commands[number], pid);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || !write_fully(fd, bytes, size) || ftruncate(fd, (off_t)size))
		abort();
	char *words[MOST_WORDS] = {"jitstack"};
	int count = 1;
	for (char *rest = command; rest;)
		words[count++] = strsep(&rest, " ");
	optind = 0;
	int status = jitstack_main(count, words);
	if (status != 0 && status != 1)
		abort();
}

/* One command is several times quicker than all, and mutations try each input at many sizes. */
static int run_one_command(const uint8_t *bytes, size_t size)
{
	run_command(bytes, size, size % command_count);
	return 0;
}

static int replay(char **paths)
{
	for (; *paths; paths++) {
		size_t size;
		AUTO_FREE char *bytes = read_whole_file(*paths, &size);
		fprintf(stderr, "replaying %s\n", *paths);
		if (!bytes)
			return 1;
		if (target->run)
			target->run((const uint8_t *)bytes, size);
		for (size_t i = 0; i < command_count; i++)
			run_command((const uint8_t *)bytes, size, i);
	}
	return 0;
}

int harness_main(int argc, char **argv)
{
	for (target = fuzz_targets; target->name && !(argc > 1 && text_equal(target->name, argv[1]));
	     target++)
		continue;
	if (!target->name) {
		for (target = fuzz_targets; target->name; target++)
			puts(target->name);
		return argc > 1 ? 2 : 0;
	}
	while (target->commands[command_count])
		command_count++;
	/* Setting up is slow, and must not count against the first input. */
	if (target->run)
		target->run(NULL, 0);
	argv[1] = argv[0];
	argc--;
	argv++;
	if (LLVMFuzzerRunDriver && argc > 1 && *argv[1] == '-')
		return LLVMFuzzerRunDriver(&argc, &argv, target->run ?: run_one_command);
	return replay(argv + 1);
}
