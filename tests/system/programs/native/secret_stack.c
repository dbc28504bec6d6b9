/* Works with a secret on its stack, at the bottom of a recursion. Arguments: its depth in megabytes, and
 * seconds. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FRAME_SIZE = 1 << 14 };

static double seconds;

__attribute__((noinline)) static int work(void)
{
	volatile char secret[256];
	/* It is made here, so that it is not in the program's file. */
	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = (char)('a' + i * 7 % 26);
	while ((double)clock() / CLOCKS_PER_SEC < seconds)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	return secret[0];
}

__attribute__((noinline)) static int descend(long frames)
{
	volatile char room[FRAME_SIZE];
	for (size_t i = 0; i < sizeof(room); i += 1024)
		room[i] = 1;
	return (frames ? descend(frames - 1) : work()) + room[0];
}

static void *run(void *megabytes)
{
	printf("%d\n", descend(atol(megabytes) * (1 << 20) / FRAME_SIZE));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	pthread_attr_t attributes;
	seconds = atof(argv[2]);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (atol(argv[1]) + 1) << 20);
	return pthread_create(&thread, &attributes, run, argv[1]) || pthread_join(thread, NULL);
}
