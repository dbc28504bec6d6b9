/* Keeps fresh noise on its stack for half a second, so that stack copies barely compress. */
#include <stdlib.h>
#include <time.h>

int main(void)
{
	volatile long noise[6000];
	while (clock() < CLOCKS_PER_SEC / 2)
		for (size_t i = 0; i < sizeof(noise) / sizeof(noise[0]); i++)
			noise[i] = i % 256 < 200 ? mrand48() * mrand48() : 0;
	return 0;
}
