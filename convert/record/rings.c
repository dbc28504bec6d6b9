#include "convert/record/rings.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "convert/record/event.h"

/* A sample takes 64 KB of a ring, however little of its stack copy is used. */
enum {
	SAMPLE_ROOM = 1 << 16,
	LEAST_SIZE = 1 << 18,
	MOST_SIZE = 1 << 25,
	MOST_TOTAL = 1 << 28,
	RINGS_PER_SECOND = 4
};

static bool add_ring(struct rings *rings, int cpu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = rings->data_size / 4,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = perf_event_open(&attr, 0, cpu);
	if (fd < 0)
		return errno == ENODEV && cpu; /* it is offline */
	void *page = mmap(NULL, getpagesize() + rings->data_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	vector_push(rings, (struct ring){cpu, fd, page});
	if (page == MAP_FAILED)
		errno = ENOMEM;
	return page != MAP_FAILED;
}

bool rings_open(struct rings *rings, uint64_t frequency)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	size_t size = LEAST_SIZE;
	while (size < frequency * SAMPLE_ROOM / RINGS_PER_SECOND && size < MOST_SIZE &&
	       size * cpus < MOST_TOTAL)
		size *= 2;
	for (; size >= LEAST_SIZE; size /= 2) {
		*rings = (struct rings){.data_size = size};
		int cpu = 0;
		while (cpu < cpus && add_ring(rings, cpu))
			cpu++;
		if (cpu == cpus)
			return true;
		int cause = errno;
		rings_close(rings);
		errno = cause;
		if (cause != ENOMEM)
			break;
	}
	return false;
}

static void drain(struct rings *rings, struct perf_event_mmap_page *page, ring_consumer *consume,
                  void *context)
{
	const uint8_t *data = (const uint8_t *)page + getpagesize();
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = page->data_tail; tail < head;) {
		size_t start = tail % rings->data_size, room = rings->data_size - start;
		const struct perf_event_header *record = (const void *)(data + start);
		if (record->size > room) {
			rings->unwrapped.size = 0;
			buffer_put(&rings->unwrapped, record, room);
			buffer_put(&rings->unwrapped, data, record->size - room);
			if (rings->unwrapped.failed)
				alloc_fail();
			record = (const void *)rings->unwrapped.data;
		}
		consume(context, record);
		tail += record->size;
		__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	}
}

void rings_drain(struct rings *rings, ring_consumer *consume, void *context)
{
	vector_each (ring, rings)
		drain(rings, ring->page, consume, context);
}

void rings_close(struct rings *rings)
{
	vector_each (ring, rings) {
		if (ring->page != MAP_FAILED)
			munmap(ring->page, getpagesize() + rings->data_size);
		close(ring->fd);
	}
	vector_free(rings);
	buffer_free(&rings->unwrapped);
}
