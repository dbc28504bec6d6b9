#include "convert/record/outside/sample_channel.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"

static void *map_shared(int fd, size_t size)
{
	struct stat file;
	void *memory = fstat(fd, &file) || (size_t)file.st_size < size
	                       ? MAP_FAILED
	                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

bool sample_channel_open(struct sample_channel *channel, int pool_fd, int spools_fd)
{
	*channel = (struct sample_channel){pool_fd, map_shared(pool_fd, sizeof(struct sample_pool)),
	                                   map_shared(spools_fd, DEEP_QUEUE_OFFSET + DEEP_QUEUE_SIZE)};
	return channel->pool;
}

/* Counts a loss if there is none. */
static size_t find_free_slot(struct sample_pool *pool)
{
	size_t slot = 0;
	while (slot < SAMPLE_SLOT_COUNT && pool->states[slot] != SLOT_FREE)
		slot++;
	pool->lost += slot == SAMPLE_SLOT_COUNT;
	return slot;
}

bool sample_channel_has_room(const struct sample_channel *channel)
{
	return find_free_slot(channel->pool) < SAMPLE_SLOT_COUNT;
}

size_t sample_channel_stack_size(const struct sample_channel *channel, uint64_t sp)
{
	uint64_t end = channel->spools ? deep_stack_end(&channel->spools->deep, sp) : 0;
	return end && end - sp <= DEEPEST_STACK ? end - sp : SAMPLE_STACK_LIMIT;
}

static void queue_rest(struct spools *spools, struct deep_copy copy, const uint8_t *rest)
{
	uint64_t offset = deep_queue_offset(&spools->deep), size = sizeof(copy) + copy.size;
	if (offset + size > DEEP_QUEUE_SIZE)
		return;
	uint8_t *place = (uint8_t *)spools + DEEP_QUEUE_OFFSET + offset;
	memcpy(mempcpy(place, &copy, sizeof(copy)), rest, copy.size);
	spools->deep.written += size;
}

void sample_channel_add(const struct sample_channel *channel, const struct timer_sample *sample,
                        const uint8_t *stack, size_t size)
{
	size_t slot = find_free_slot(channel->pool);
	if (slot == SAMPLE_SLOT_COUNT)
		return;
	if (channel->spools && size > SAMPLE_STACK_LIMIT) {
		uint64_t rest = (size - DEEP_COPY_DISTANCE) / sizeof(uint64_t) * sizeof(uint64_t);
		queue_rest(channel->spools,
		           (struct deep_copy){sample->time, sample->registers[SAMPLE_REGISTER_SP], rest},
		           stack + DEEP_COPY_DISTANCE);
	}
	ssize_t written = pwrite(channel->pool_fd, stack, MIN(size, SAMPLE_STACK_LIMIT),
	                         (off_t)sample_stack_offset(slot));
	channel->pool->samples[slot] = *sample;
	channel->pool->samples[slot].stack_size = MAX(written, 0);
	channel->pool->states[slot] =
		sample_is_at_system_call(sample->registers) ? SLOT_FULL_IN_KERNEL : SLOT_FULL;
}
