/* Uses libjitstack-writer wrongly in each way, and then runs code where it was loaded, where it was moved to,
 * and after it was unloaded. */
#include <assert.h>
#include <errno.h>
#include <jitstack/writer.h>
#include <string.h>
#include <sys/mman.h>

static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};

static void run_at(void *place)
{
	memcpy(place, count_down, sizeof(count_down));
	((void (*)(long))place)(200000000);
}

static void expect_refusal(struct jitstack_code code, int cause)
{
	uint64_t load = jitstack_writer_load(&code);
	assert(!load && errno == cause);
}

static void misuse(struct jitstack_code good)
{
	struct jitstack_line backward[] = {{4, 1, "a"}, {2, 1, "a"}}, beyond = {99, 1, "a"},
			     nameless = {0, 1, "a", NULL, backward}, cycle = {0, 1, "a", "f", &cycle};
	const struct jitstack_line *wrong[] = {backward, &beyond, &nameless, &cycle};
	for (size_t i = 0; i < 4; i++)
		expect_refusal((struct jitstack_code){sizeof(good), good.name, good.start, good.size,
		                                      wrong[i], i ? 1 : 2},
		               EINVAL);
	expect_refusal((struct jitstack_code){0, good.name, good.start, good.size}, EINVAL);
	expect_refusal((struct jitstack_code){sizeof(good), NULL, good.start, good.size}, EINVAL);
	good.frame_rules = &(struct jitstack_frame_rule){99};
	good.frame_rule_count = 1;
	expect_refusal(good, EINVAL);
}

int main(void)
{
	char *first =
		     mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     *second = first + 64;
	struct jitstack_code code = {sizeof(code), "moving", first, sizeof(count_down), .tier = "baseline"};
	memcpy(first, count_down, sizeof(count_down));
	expect_refusal(code, EBADF);
	if (!jitstack_writer_start(NULL))
		return 1;
	misuse(code);
	uint64_t load = jitstack_writer_load(&code);
	run_at(first);
	jitstack_writer_move(load, first, second, code.size);
	run_at(second);
	jitstack_writer_unload(second);
	run_at(second);
	jitstack_writer_stop();
	expect_refusal(code, EBADF);
	return 0;
}
