/* Preloaded, this makes an agent's own calls fail, and leaves its host's alone. $FAULT chooses how:
 *
 *     allocation N   the first allocation from the Nth distinct chain of calls fails
 *     write N        the Nth write is cut short, and the next fails with ENOSPC
 *     dribble 0      every write is interrupted once, and then takes a few bytes at a time
 *
 * It says "fault" on standard error when it first does so. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CHAIN_DEPTH = 6, MOST_CHAINS = 4096 };

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");

static char kind;
static long chosen;

__attribute__((constructor)) static void read_choice(void)
{
	const char *choice = getenv("FAULT");
	void *frame;
	backtrace(&frame, 1); /* the first call loads a library */
	if (choice) {
		chosen = strtol(strchrnul(choice, ' '), NULL, 10);
		kind = *choice;
	}
}

/* dladdr is slow, and hosts allocate from few places. */
static bool is_in_agent(void *address)
{
	static _Atomic(void *) hosts[4096];
	Dl_info found;
	size_t slot = (uintptr_t)address % 4093;
	if (hosts[slot] == address)
		return false;
	if (dladdr(address, &found) && strstr(found.dli_fname, "jitagent."))
		return true;
	hosts[slot] = address;
	return false;
}

static void announce(void)
{
	static atomic_flag announced = ATOMIC_FLAG_INIT;
	if (!atomic_flag_test_and_set(&announced))
		(void)!write(STDERR_FILENO, "fault\n", strlen("fault\n"));
}

static bool allocation_fails(void *caller)
{
	static _Atomic uintptr_t chains[MOST_CHAINS];
	static atomic_long count;
	void *frames[CHAIN_DEPTH + 2];
	uintptr_t chain = 0;
	if (kind != 'a' || count > chosen || !is_in_agent(caller))
		return false;
	for (int i = backtrace(frames, CHAIN_DEPTH + 2); i--;)
		chain = chain * 31 + (is_in_agent(frames[i]) ? (uintptr_t)frames[i] : 0);
	for (long i = 0; i < count; i++)
		if (chains[i] == chain)
			return false;
	long number = atomic_fetch_add(&count, 1);
	chains[number % MOST_CHAINS] = chain;
	if (number != chosen)
		return false;
	announce();
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : libc_realloc(ptr, size);
}

/* The size to write, or the negative of an error. */
static long spoil_write(long size)
{
	static atomic_long count;
	long number = atomic_fetch_add(&count, 1);
	if (kind == 'w' && number < chosen)
		return size;
	announce();
	if (kind == 'w')
		return number == chosen ? (size + 1) / 2 : -ENOSPC;
	return number % 4 ? (size + 2) / 3 + (size > 100 ? 0 : size * 2 / 3) : -EINTR;
}

long syscall(long sysno, ...)
{
	static long (*_Atomic real)(long, ...);
	long words[6];
	va_list arguments;
	va_start(arguments, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (!real)
		real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	if (sysno == SYS_write && (kind == 'w' || kind == 'd') && (int)words[0] != STDERR_FILENO &&
	    is_in_agent(__builtin_return_address(0)) && (words[2] = spoil_write(words[2])) < 0) {
		errno = (int)-words[2];
		return -1;
	}
	return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
