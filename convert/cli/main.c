#include <unistd.h>

#include "common/base/text.h"
#include "config.h"
#include "convert/cli/cli.h"

static const struct command *const commands[] = {&record_command,  &report_command,  &annotate_command,
                                                 &diff_command,    &convert_command, &inject_command,
                                                 &perfmap_command, &dump_command,    &bt_command,
                                                 &ctl_command,     &path_command,    &doctor_command};

static void print_help(FILE *out)
{
	fputs("Usage: jitstack COMMAND [OPTION]...\n\n"
	      "True mixed stacks of managed, native and kernel code.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExamples:\n"
	      "  jitstack record -- java -jar app.jar\n"
	      "  jitstack record -d 30 -p 4242\n"
	      "  jitstack report\n"
	      "  jitstack convert -o profile.html\n\n"
	      "`jitstack COMMAND --help` describes a command. Exit status: 0 done, 1 failed, 2 bad usage.\n",
	      out);
}

static void out_of_memory(void)
{
	fputs("jitstack: out of memory\n", stderr);
	_exit(STATUS_FAILED);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_equal(name, commands[i]->name))
			return commands[i];
	return NULL;
}

int main(int argc, char **argv)
{
	alloc_on_failure(out_of_memory);
	if (argc < 2) {
		print_help(stderr);
		return STATUS_BAD_USAGE;
	}
	if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h") || text_equal(argv[1], "help")) {
		const struct command *topic = argc > 2 ? find_command(argv[2]) : NULL;
		if (topic)
			print_command_help(topic);
		else
			print_help(stdout);
		return STATUS_DONE;
	}
	if (text_equal(argv[1], "--version")) {
		puts(PACKAGE_STRING);
		return STATUS_DONE;
	}
	const struct command *command = find_command(argv[1]);
	if (!command)
		return bad_usage(NULL, "unknown %s %s", *argv[1] == '-' ? "option" : "command", argv[1]);

	int status = command->run(argc - 1, argv + 1);
	deliver_interrupt();
	/* Short answers are printed without an output of their own. */
	if (fflush(stdout))
		return report(error_from_errno("standard output", "cannot write"));
	return status;
}
