/* Spins for some seconds in a function that only the program's own symbols name, and then sleeps for some. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static void spin_for(double seconds)
{
	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

int main(int argc, char **argv)
{
	puts("spinning");
	fflush(stdout);
	spin_for(strtod(argv[1], NULL));
	usleep(argc > 2 ? (useconds_t)(strtod(argv[2], NULL) * 1e6) : 0);
	puts("done");
	return 0;
}
