/* A Ruby extension that makes many short blocking calls, which are never restarted, and prints how many of
 * them a signal interrupted. */
#include <poll.h>
#include <stdio.h>
#include <time.h>

void Init_blocker(void);

void Init_blocker(void)
{
	int interrupted = 0;
	for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
		interrupted += ppoll(NULL, 0, &(struct timespec){0, 1000}, NULL) != 0;
	printf("%d\n", interrupted);
}
