#include "convert/cli/cli.h"
#include "convert/record/agents.h"

static const char help[] = "Usage: jitstack path jvm|node|ruby\n\n"
			   "Prints where a runtime's agent is, installed or in the build tree.\n\n"
			   "Examples:\n"
			   "  java -agentpath:\"$(jitstack path jvm)\" -jar app.jar\n"
			   "  node -r \"$(jitstack path node)\" app.js\n"
			   "  ruby -r \"$(jitstack path ruby)\" app.rb\n";

static int run(int argc, char **argv)
{
	static const struct option options[] = {HELP_OPTION, {0}};
	next_option(&path_command, argc, argv, ":h", options);
	if (argc - optind != 1)
		return bad_usage(&path_command, "name one runtime");
	const struct agent *agent = agent_for(argv[optind]);
	if (!agent)
		return bad_usage(&path_command, "there is no agent for %s", argv[optind]);
	AUTO_FREE char *path = NULL;
	struct error *error = agent_find(agent, &path);
	if (!error)
		puts(path);
	return report(error);
}

const struct command path_command = {"path", "print where a runtime's agent is", help, run};
