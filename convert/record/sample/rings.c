#include "convert/record/sample/rings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/io/file.h"
#include "convert/read/proc.h"
#include "convert/record/event.h"

/* A sample takes 64 KB of a ring, however little of its stack copy is used. */
enum {
	SAMPLE_ROOM = 1 << 16,
	LEAST_SIZE = 1 << 18,
	MOST_SIZE = 1 << 25,
	MOST_TOTAL = 1 << 28,
	RINGS_PER_SECOND = 4,
	WAKEUPS_PER_RING = 4,
	LEAST_SAMPLES_PER_ALARM = 8,
};

/* The kernel's budget of locked memory is for the processors that are online, and a virtual machine may have
 * many more slots. They are listed as "0-3,8". */
static struct id_list online_processors(void)
{
	struct id_list cpus = {0};
	AUTO_FREE char *text = read_whole_file("/sys/devices/system/cpu/online", NULL);
	AUTO_FREE char *first_ones = xformat("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	for (char *rest = text ?: first_ones, *range; (range = strtok_r(rest, ",\n", &rest));) {
		long first = strtol(range, &range, 10), last = *range ? strtol(range + 1, NULL, 10) : first;
		for (long cpu = first; cpu <= last; cpu++)
			vector_push(&cpus, (int32_t)cpu);
	}
	return cpus;
}

static bool add_ring(struct rings *rings, int cpu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = rings->data_size / WAKEUPS_PER_RING,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = perf_event_open(&attr, 0, cpu);
	if (fd < 0)
		return false;
	void *page = mmap(NULL, getpagesize() + rings->data_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	vector_push(rings, (struct ring){cpu, fd, page});
	if (page == MAP_FAILED)
		errno = ENOMEM;
	return page != MAP_FAILED;
}

bool rings_open(struct rings *rings, uint64_t frequency)
{
	CLEANUP(id_list_free) struct id_list cpus = online_processors();
	size_t size = LEAST_SIZE;
	while (size < frequency * SAMPLE_ROOM / RINGS_PER_SECOND && size < MOST_SIZE &&
	       size * cpus.count < MOST_TOTAL)
		size *= 2;
	for (; size >= LEAST_SIZE; size /= 2) {
		*rings = (struct rings){.data_size = size, .alarm = -1};
		size_t added = 0;
		while (added < cpus.count && add_ring(rings, cpus.items[added]))
			added++;
		if (added == cpus.count) {
			rings->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
			return true;
		}
		int cause = errno;
		rings_close(rings);
		errno = cause;
		if (cause != ENOMEM)
			break;
	}
	return false;
}

bool rings_set_alarm(const struct rings *rings, uint64_t interval)
{
	uint64_t samples = rings->data_size / WAKEUPS_PER_RING / SAMPLE_ROOM;
	const struct itimerspec time = {.it_value = clock_timespec(samples * interval)};
	return samples >= LEAST_SAMPLES_PER_ALARM && !timerfd_settime(rings->alarm, 0, &time, NULL);
}

uint64_t rings_head(const struct rings *rings, size_t ring)
{
	return __atomic_load_n(&rings->items[ring].page->data_head, __ATOMIC_ACQUIRE);
}

static const uint8_t *data_of(const struct rings *rings, size_t ring)
{
	const struct perf_event_mmap_page *page = rings->items[ring].page;
	return (const uint8_t *)page + page->data_offset;
}

void rings_peek(const struct rings *rings, size_t ring, uint64_t position, void *target, size_t size)
{
	size_t start = position & (rings->data_size - 1), before_end = MIN(size, rings->data_size - start);
	memcpy(mempcpy(target, data_of(rings, ring) + start, before_end), data_of(rings, ring),
	       size - before_end);
}

static bool drain(struct rings *rings, size_t ring, ring_consumer *consume, void *context)
{
	struct perf_event_mmap_page *page = rings->items[ring].page;
	const uint8_t *data = data_of(rings, ring);
	uint64_t head = rings_head(rings, ring);
	if (rings->before_drain)
		rings->before_drain(rings->other_reader, ring);
	bool was_full = head - page->data_tail > rings->data_size - SAMPLE_ROOM;
	for (uint64_t tail = page->data_tail; tail < head;) {
		size_t start = tail % rings->data_size, room = rings->data_size - start;
		const struct perf_event_header *record = (const void *)(data + start);
		if (record->size > room) {
			rings->unwrapped.size = 0;
			if (!buffer_extend(&rings->unwrapped, record->size))
				alloc_fail();
			rings_peek(rings, ring, tail, rings->unwrapped.data, record->size);
			record = (const void *)rings->unwrapped.data;
		}
		consume(context, ring, record);
		tail += record->size;
		__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	}
	return was_full;
}

bool rings_drain(struct rings *rings, ring_consumer *consume, void *context)
{
	bool was_full = false;
	for (size_t ring = 0; ring < rings->count; ring++)
		was_full |= drain(rings, ring, consume, context);
	return was_full;
}

void rings_close(struct rings *rings)
{
	vector_each (ring, rings) {
		if (ring->page != MAP_FAILED)
			munmap(ring->page, getpagesize() + rings->data_size);
		close(ring->fd);
	}
	if (rings->count)
		close_indirect(&rings->alarm);
	vector_free(rings);
	buffer_free(&rings->unwrapped);
}
