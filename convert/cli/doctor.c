#include "convert/cli/cli.h"
#include "convert/record/checkup.h"

static const char help[] =
	"Usage: jitstack doctor\n\n"
	"Tells what this machine allows `jitstack record`, and how to allow more. It changes nothing.\n"
	"Run it as the user, and in the container, that will record.\n\n"
	"Examples:\n"
	"  jitstack doctor\n";

static int run(int argc, char **argv)
{
	static const struct option options[] = {HELP_OPTION, {0}};
	next_option(&doctor_command, argc, argv, ":h", options);
	if (optind < argc)
		return bad_usage(&doctor_command, "it takes no arguments");
	CLEANUP(findings_free) struct findings findings = checkup_run();
	vector_each (finding, &findings) {
		printf("%-9s%-17s%s\n", finding->remedy ? "limited" : "ok", finding->topic, finding->text);
		if (finding->remedy)
			printf("%26sremedy: %s\n", "", finding->remedy);
	}
	return STATUS_DONE;
}

const struct command doctor_command = {"doctor", "tell what this machine allows, and how to allow more", help,
                                       run};
