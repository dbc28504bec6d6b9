#include "common/base/text.h"
#include "convert/cli/cli.h"
#include "convert/record/agents/agents.h"

static void print_help(void)
{
	fputs("Usage: jitstack path ", stdout);
	for (const struct agent *const *agent = agents; *agent; agent++)
		printf("%s|", (*agent)->runtime);
	puts("gdb|lldb [--musl]\n\n"
	     "Prints where a runtime's agent or a debugger's script is, installed or in the build tree.\n\n"
	     "      --musl           the agent for a runtime that was built for musl, as on Alpine\n\n"
	     "Examples:");
	for (const struct agent *const *agent = agents; *agent; agent++)
		printf("  %s\n", (*agent)->example);
	puts("  gdb -x \"$(jitstack path gdb)\" -ex bt java core\n"
	     "  lldb -o \"command script import $(jitstack path lldb)\" -o jitbt -p 4242");
}

static const char *script_for(const char *debugger)
{
	return text_equal(debugger, "gdb")    ? "jitstack-gdb.py"
	       : text_equal(debugger, "lldb") ? "jitstack_lldb.py"
	                                      : NULL;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"musl", no_argument, NULL, OPTION_FIRST_OWN}, HELP_OPTION, {0}};
	bool for_musl = false;
	while (next_option(&path_command, argc, argv, ":h", options) != -1)
		for_musl = true;
	if (argc - optind != 1)
		return bad_usage(&path_command, "name one runtime or debugger");
	const struct agent *agent = agent_for(argv[optind]);
	const char *script = script_for(argv[optind]);
	if (!agent && !script)
		return bad_usage(&path_command, "there is no agent for %s", argv[optind]);
	AUTO_FREE char *path = NULL;
	struct error *error = agent ? (for_musl ? agent_find_for_musl : agent_find)(agent, &path)
	                            : find_own_file(script, &path);
	if (!error)
		puts(path);
	return report(error);
}

const struct command path_command = {"path", "print where an agent or a debugger's script is", .run = run,
                                     .print_help = print_help};
