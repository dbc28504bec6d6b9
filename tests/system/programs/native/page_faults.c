/* 1% of the page faults come slowly, and 99% in a burst. */
#include <sys/mman.h>

enum { PAGE = 4096 };
static volatile long sink;

static inline __attribute__((always_inline)) void touch(long pages, int pause)
{
	char *start = mmap(0, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(start, pages * PAGE, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++) {
		start[i * PAGE] = 1;
		for (int j = 0; j < pause; j++)
			sink++;
	}
	munmap(start, pages * PAGE);
}

__attribute__((noinline)) void trickle(void)
{
	touch(2000, 400000);
}
__attribute__((noinline)) void burst(void)
{
	touch(10000, 0);
}

int main(void)
{
	trickle();
	for (int i = 0; i < 20; i++)
		burst();
}
