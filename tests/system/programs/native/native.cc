// Native code that is hard to unwind: templates, recursion, a signal handler, the PLT and the vDSO.
#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>
#include <vector>

#define KEEP __attribute__((noinline, noclone))

static volatile unsigned sink;
static char text[] = "x";

static inline __attribute__((always_inline)) void inlined_loop(unsigned rounds)
{
	for (unsigned i = 0; i < rounds; i++)
		sink = sink * 31 + i; // the hot line
}

namespace shop
{
struct Cart {
	KEEP static void total(unsigned rounds)
	{
		inlined_loop(rounds); // the inlined call
		sink = 1;
	}
};
} // namespace shop

KEEP static void on_signal(int)
{
	shop::Cart::total(100000); // the handler's call
	sink = 2;
}

KEEP static void sort_numbers()
{
	std::vector<unsigned> numbers(5000);
	for (auto &number : numbers)
		number = sink = sink * 1103515245 + 12345;
	std::sort(numbers.begin(), numbers.end());
}

KEEP static void call_libc()
{
	struct timespec now;
	for (int i = 0; i < 50000; i++) {
		const char *volatile unknown = text;
		sink = std::strlen(unknown);
		if (i % 8 == 0)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

KEEP static void descend(int depth)
{
	volatile char room[200];
	room[0] = 1;
	if (depth) {
		descend(depth - 1);
	} else {
		raise(SIGUSR1);
		sort_numbers();
		call_libc();
	}
	sink = room[0];
}

int main(int argc, char **)
{
	signal(SIGUSR1, on_signal);
	for (int round = 0; clock() < CLOCKS_PER_SEC; round++)
		descend(argc > 1 && round % 2 ? 100 : 3);
}
