/* Preloaded into a perf that is too old to ask for deferred callchains, this asks for them in its place. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FLAGS_WORD = 5, DEFER_CALLCHAIN = 38, DEFER_OUTPUT = 39 };

long syscall(long sysno, ...)
{
	long words[6];
	va_list arguments;
	va_start(arguments, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	struct perf_event_attr *attr = (struct perf_event_attr *)words[0];
	if (sysno == SYS_perf_event_open && (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		((uint64_t *)attr)[FLAGS_WORD] |= 1ULL << DEFER_CALLCHAIN | 1ULL << DEFER_OUTPUT;
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
