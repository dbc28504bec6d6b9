/* Option parsing that the commands share. */
#include <sys/stat.h>

#include "common/base/text.h"
#include "convert/cli/cli.h"

void print_command_help(const struct command *command)
{
	if (command->print_help)
		command->print_help();
	else
		fputs(command->help, stdout);
}

int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);
	if (option == 'h') {
		print_command_help(command);
		exit(STATUS_DONE);
	}
	if (option == ':')
		exit(bad_usage(command, "the option %s needs a value", argv[optind - 1]));
	if (option == '?' && optopt && !text_after(argv[optind - 1], "--"))
		exit(bad_usage(command, "unknown option -%c", optopt));
	if (option == '?')
		exit(bad_usage(command, "unknown option %s", argv[optind - 1]));
	return option;
}

double number_argument(const struct command *command, const char *what, const char *text, double least,
                       double most)
{
	char *end;
	double number = strtod(text, &end);
	if (end == text || *end || !(number >= least && number <= most))
		exit(bad_usage(command, "%s must be a number from %.10g to %.10g, not '%s'", what, least,
		               most, text));
	return number;
}

int32_t pid_argument(const struct command *command, const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);
	if (*end || pid < 1 || pid > INT32_MAX)
		exit(bad_usage(command, "'%s' is no process id", text));
	return (int32_t)pid;
}

const char *folder_argument(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		exit(report(error_from_errno(path, "cannot use the folder")));
	if (!S_ISDIR(status.st_mode))
		exit(report(error_new(path, "not a folder")));
	return path;
}

void take_session_option(struct session_options *options, int option)
{
	if (option == OPTION_NO_SOURCE_MAPS)
		options->needs.generated_positions = true;
	else if (option == OPTION_SYMFS)
		options->search.symfs = folder_argument(optarg);
	else
		vector_push(&options->search.jit_dirs, folder_argument(optarg));
}
