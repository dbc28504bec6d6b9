/* Preloaded, this makes an agent's own calls fail, and leaves its host's alone. $FAULT chooses how:
 *
 *     allocation N   the first allocation from the Nth distinct chain of calls fails
 *     write N        the Nth write is cut short, and the next fails with ENOSPC
 *     dribble 0      every write is interrupted once, and then takes a few bytes at a time
 *     none 0         nothing fails, and the file "heap" has how many bytes the agent holds
 *
 * It says "fault" on standard error when it first does so. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CHAIN_DEPTH = 6, MOST_CHAINS = 4096, BLOCK_SETS = 1 << 16, BLOCKS_PER_SET = 8 };

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");

void libc_free(void *block) __asm__("__libc_free");

static _Atomic(void *) blocks[BLOCK_SETS][BLOCKS_PER_SET];
static atomic_long *held_bytes;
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
	int fd = kind == 'n' ? open("heap", O_RDWR | O_CREAT, 0600) : -1;
	if (fd >= 0 && !ftruncate(fd, sizeof(*held_bytes)))
		held_bytes = mmap(NULL, sizeof(*held_bytes), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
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

static bool swap_block(void *block, void *from, void *to)
{
	_Atomic(void *) *set = blocks[(uintptr_t)block / 16 % (BLOCK_SETS - 15)];
	for (size_t i = 0; i < BLOCKS_PER_SET; i++)
		if (set[i] == from && atomic_compare_exchange_strong(&set[i], &(void *){from}, to))
			return true;
	return false;
}

static void *note_block(void *block, void *caller)
{
	if (held_bytes && block && is_in_agent(caller)) {
		if (!swap_block(block, NULL, block))
			abort();
		*held_bytes += (long)malloc_usable_size(block);
	}
	return block;
}

static void *forget_block(void *block)
{
	if (held_bytes && block && swap_block(block, block, NULL))
		*held_bytes -= (long)malloc_usable_size(block);
	return block;
}

void *malloc(size_t size)
{
	void *caller = __builtin_return_address(0);
	return allocation_fails(caller) ? NULL : note_block(libc_malloc(size), caller);
}

void *calloc(size_t nmemb, size_t size)
{
	void *caller = __builtin_return_address(0);
	return allocation_fails(caller) ? NULL : note_block(libc_calloc(nmemb, size), caller);
}

void *realloc(void *ptr, size_t size)
{
	void *caller = __builtin_return_address(0);
	return allocation_fails(caller) ? NULL : note_block(libc_realloc(forget_block(ptr), size), caller);
}

void free(void *ptr)
{
	libc_free(forget_block(ptr));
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
