/* A Ruby extension that works on after Ruby has let go of a thread: as the thread that loads it ends, and as
 * the process does. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void Init_late_work(void);

static void work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
	puts("worked");
	fflush(stdout);
}

static void end_thread(void *unused)
{
	work();
}

void Init_late_work(void)
{
	static pthread_key_t key;
	pthread_key_create(&key, end_thread);
	pthread_setspecific(key, &key);
	atexit(work);
}
