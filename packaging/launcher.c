/* bin/jitstack in the standalone tarball. It starts the real program with the dynamic loader and the
 * libraries that lie beside that, and is linked statically, so that it needs neither a C library nor a shell.
 *
 * The loader is told of them by options and not by the environment, which the recorded command inherits. It
 * is named jitstack too, since a process is called after the file that was executed. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_RUN = 126 };

static int fail(const char *path)
{
	fprintf(stderr, "jitstack: %s: %s\n", path, strerror(errno));
	return CANNOT_RUN;
}

int main(int argc, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL), *loader, *program;
	if (!self)
		return fail("/proc/self/exe");
	const char *top = dirname(dirname(self));
	if (asprintf(&loader, "%s/libexec/jitstack", top) < 0 ||
	    asprintf(&program, "%s/libexec/program", top) < 0)
		return fail(top);
	/* $ORIGIN is the program's folder, whose own name might have a colon. */
	char *options[] = {loader, "--inhibit-cache", "--library-path", "$ORIGIN", program};
	size_t count = sizeof(options) / sizeof(*options);
	char **arguments = calloc(count + argc + 1, sizeof(*arguments));
	if (!arguments)
		return fail(loader);
	memcpy(arguments, options, sizeof(options));
	memcpy(arguments + count, argv + 1, argc * sizeof(*argv));
	execv(loader, arguments);
	return fail(loader);
}
