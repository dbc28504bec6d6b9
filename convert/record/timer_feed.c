#include "convert/record/timer_feed.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/read/proc.h"

/* Reports the executable mappings that are new. A range's owner is a hash of what is mapped there. */
static void report_mappings(struct timer_feed *feed, uint64_t time)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(feed->pid);
	vector_each (mapping, &mappings) {
		uint64_t end = mapping->start + mapping->size;
		uint64_t place = mapping->inode ? mapping->start - mapping->file_offset : 0;
		void *identity = (void *)(uintptr_t)(hash_word(mapping->inode ^ place) | 1);
		const struct range *known = range_map_find(&feed->code, mapping->start);
		if (!mapping->executable || (known && known->owner == identity && known->end >= end))
			continue;
		range_map_overlay(&feed->code, (struct range){mapping->start, end, identity});
		recording_add_mapping(feed->ledger->recording, mapping, time);
	}
}

static void report_process(struct timer_feed *feed, int32_t parent, uint64_t time)
{
	struct recording *recording = feed->ledger->recording;
	struct proc_status status;
	proc_read_status(feed->pid, &status);
	if (parent)
		recording_add_fork(recording, parent, feed->pid, time);
	recording_add_name(recording, &(struct perf_task){feed->pid, feed->pid, .name = status.name},
	                   time && !parent, time);
	report_mappings(feed, time);
}

struct timer_feed *timer_feed_new(struct ledger *ledger, const struct perf_sampler *perf, int32_t pid,
                                  int32_t parent, uint64_t time)
{
	/* Sealed, since a pool that shrank under our mapping would kill us. */
	AUTO_CLOSE int fd = memfd_create("jitstack-samples", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0 || ftruncate(fd, sizeof(struct sample_pool)) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return NULL;
	void *pool = mmap(NULL, sizeof(struct sample_pool), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pool == MAP_FAILED)
		return NULL;
	struct timer_feed *feed = xcalloc(1, sizeof(*feed));
	*feed = (struct timer_feed){ledger,       perf, pid, proc_is_in_other_namespace(pid, "pid"),
	                            fd_take(&fd), pool};
	if (!ledger->uses_perf)
		report_process(feed, parent, time);
	return feed;
}

static int32_t outer_tid(struct timer_feed *feed, int32_t own_tid)
{
	if (feed->is_in_pid_namespace && !int_map_get(&feed->outer_tids, own_tid)) {
		CLEANUP(id_list_free) struct id_list threads = proc_threads(feed->pid);
		struct proc_status status;
		/* A thread that has ended keeps its inner number. */
		int_map_set(&feed->outer_tids, own_tid, own_tid);
		vector_each (tid, &threads)
			if (proc_read_status(*tid, &status))
				int_map_set(&feed->outer_tids, status.own_pid, *tid);
	}
	return (int32_t)int_map_get(&feed->outer_tids, own_tid) ?: own_tid;
}

static void report_name(struct timer_feed *feed, struct timer_sample *sample)
{
	sample->thread_name[sizeof(sample->thread_name) - 1] = '\0';
	uint64_t name = hash_bytes(sample->thread_name, strlen(sample->thread_name), 0) | 1;
	if (int_map_get(&feed->thread_names, sample->tid) != name)
		recording_add_name(feed->ledger->recording,
		                   &(struct perf_task){feed->pid, sample->tid, .name = sample->thread_name},
		                   false, sample->time - 1);
	int_map_set(&feed->thread_names, sample->tid, name);
}

static void report_sample(struct timer_feed *feed, size_t slot, struct timer_sample *sample, bool in_kernel)
{
	static uint8_t stack[SAMPLE_STACK_LIMIT];
	CLEANUP(buffer_free) struct buffer callchain = {0};
	sample->tid = outer_tid(feed, sample->tid);
	if (!in_kernel && signalled_at(&feed->perf->signalled, sample->tid, sample->time))
		return;
	if (!feed->ledger->uses_perf)
		report_name(feed, sample);
	if (in_kernel)
		kernel_chains_put(&feed->perf->kernel_chains, feed->pid, sample->registers, &callchain);
	if (callchain.failed)
		alloc_fail();
	ssize_t size = pread(feed->pool_fd, stack, MIN(sample->stack_size, sizeof(stack)),
	                     (off_t)sample_stack_offset(slot));
	sample->stack_size = MAX(size, 0);
	ledger_add_timer_sample(feed->ledger, feed->pid, sample, &callchain, stack);
}

/* Reading the mappings is costly, so it waits for a sign of new code, or else for a second. */
static void refresh_mappings(struct timer_feed *feed, bool has_unknown_pc, uint64_t time)
{
	struct proc_status status;
	proc_read_status(feed->pid, &status);
	if (!has_unknown_pc && status.library_size == feed->library_size &&
	    clock_now() < feed->next_full_look)
		return;
	feed->library_size = status.library_size;
	feed->next_full_look = clock_now() + SECOND;
	report_mappings(feed, time);
}

void timer_feed_drain(struct timer_feed *feed)
{
	uint64_t earliest = UINT64_MAX, lost = feed->pool->lost;
	bool has_unknown_pc = false;
	for (size_t slot = 0; slot < SAMPLE_SLOT_COUNT; slot++) {
		uint32_t state = feed->pool->states[slot];
		if (state != SLOT_FULL && state != SLOT_FULL_IN_KERNEL)
			continue;
		struct timer_sample sample = feed->pool->samples[slot];
		report_sample(feed, slot, &sample, state == SLOT_FULL_IN_KERNEL);
		feed->pool->states[slot] = SLOT_FREE;
		earliest = MIN(earliest, sample.time);
		has_unknown_pc |= !range_map_find(&feed->code, sample.registers[SAMPLE_REGISTER_PC]);
	}
	if (earliest != UINT64_MAX && !feed->ledger->uses_perf)
		refresh_mappings(feed, has_unknown_pc, earliest - 1);
	if (lost > feed->lost)
		recording_add_loss(feed->ledger->recording, lost - feed->lost);
	feed->lost = lost;
}

void timer_feed_free(struct timer_feed *feed)
{
	if (!feed)
		return;
	ledger_note_timers(feed->ledger, feed->pid, false);
	munmap(feed->pool, sizeof(*feed->pool));
	close(feed->pool_fd);
	int_map_free(&feed->outer_tids);
	int_map_free(&feed->thread_names);
	range_map_free(&feed->code);
	free(feed);
}
