#include "agent/ruby/allocation_samples.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "agent/core/linking/imports.h"
#include "agent/core/sampling/allocations.h"
#include "agent/core/side_stacks/signals.h"
#include "agent/ruby/c_api.h"
#include "agent/ruby/tracked.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/control/allocation_pool.h"

/* Finding a slot's size takes too long for every object. So each counts as the smallest, and a sample of a
 * larger one weighs more. */
enum { SMALLEST_SLOT = 40 };

/* Marks lie along the bytes that are allocated, and an allocation that has one is sampled. The gaps vary by
 * half of the interval either way: enough to follow no rhythm of the program's, with far less noise than a
 * Poisson process has. */
struct countdown {
	_Atomic int64_t left;
	_Atomic uint64_t interval; /* from which the gap was drawn, and so the next mark's weight */
};

static const struct ruby_host *host;
static struct countdown objects, blocks;
static atomic_bool is_sampling, may_track, has_just_mapped;

static int64_t draw_gap(struct countdown *countdown)
{
	uint64_t interval = allocation_interval();
	countdown->interval = interval;
	return (int64_t)(interval / 2 + hash_word(clock_now()) % (interval + 1));
}

/* For the thread that has made `left` pass zero. Returns the weight of the marks that were passed. In a large
 * block only the last gaps are drawn, which is enough to leave the next mark at a random place. */
static uint64_t pass_marks(struct countdown *countdown)
{
	enum { MOST_DRAWN_GAPS = 16 };
	uint64_t weight = 0;
	for (int64_t left; (left = countdown->left) <= 0;) {
		uint64_t interval = countdown->interval, marks = (uint64_t)-left / interval;
		uint64_t skipped = (marks - MIN(marks, MOST_DRAWN_GAPS)) * interval;
		weight += interval + skipped;
		countdown->left += (int64_t)skipped + draw_gap(countdown);
	}
	return weight;
}

static void record(const struct allocation *allocation, uintptr_t address, bool is_block)
{
	struct sampled_object sampled = allocation_sample(allocation);
	if (sampled.is_tracked && may_track)
		tracked_add(address, sampled.id, is_block);
	else if (sampled.is_tracked)
		allocation_forget(sampled.id, false);
}

__attribute__((noinline)) static void sample_object(uintptr_t object)
{
	int host_errno = errno;
	double count = (double)pass_marks(&objects) / SMALLEST_SLOT;
	size_t size = ruby_api.gc_obj_slot_size ? ruby_api.gc_obj_slot_size(object) : SMALLEST_SLOT;
	uint8_t text[LONGEST_ALLOCATED_TYPE + 1];
	struct buffer type = buffer_over(text, sizeof(text));
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(NULL));
	cruby_put_type(&view.vm, object, &type);
	record(&(struct allocation){count * (double)size, count, buffer_string(&type)}, object, false);
	errno = host_errno;
}

void allocation_samples_note_object(uintptr_t object)
{
	int64_t left = atomic_load_explicit(&objects.left, memory_order_relaxed) - SMALLEST_SLOT;
	atomic_store_explicit(&objects.left, left, memory_order_relaxed);
	if (left <= 0)
		sample_object(object);
}

/* The collector's own tables are taken on whatever line happens to run, and would look like its leak. So
 * would the small contents that Ruby 3.1 and 3.2 keep in a heap of their own, until a postponed job moves
 * them. */
static bool is_of_no_line(void)
{
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(NULL));
	uint64_t context = ruby_context_at(&view, own_thread_pointer());
	return cruby_runs_postponed_job(&view.vm, context) || ruby_is_collecting(&view, context);
}

__attribute__((noinline)) static void sample_block(void *block)
{
	int host_errno = errno;
	uint64_t bytes = pass_marks(&blocks);
	if (!is_of_no_line())
		record(&(struct allocation){(double)bytes, 0, "[malloc]"}, (uintptr_t)block, true);
	errno = host_errno;
}

/* Another library may have freed the block that had this address before. */
static void *note_block(void *block, size_t size)
{
	if (!block || !is_sampling)
		return block;
	tracked_note_freed((uintptr_t)block);
	int64_t before = atomic_fetch_sub_explicit(&blocks.left, (int64_t)size, memory_order_relaxed);
	if (before > 0 && before <= (int64_t)size)
		sample_block(block);
	return block;
}

static void *diverted_malloc(size_t size)
{
	return note_block(malloc(size), size);
}

static void *diverted_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	has_just_mapped = true;
	return mmap(address, size, protection, flags, fd, offset);
}

/* The collector maps a page for its heap, and then takes a block to describe it. */
static void *diverted_calloc(size_t count, size_t size)
{
	if (!has_just_mapped)
		return note_block(calloc(count, size), count * size);
	has_just_mapped = false;
	return calloc(count, size);
}

static void *diverted_realloc(void *block, size_t size)
{
	tracked_note_freed((uintptr_t)block);
	return note_block(realloc(block, size), size);
}

static void diverted_free(void *block)
{
	tracked_note_freed((uintptr_t)block);
	free(block);
}

static const struct {
	const char *name;
	void *real, *diverted;
} imports[] = {
	{"free", free, diverted_free},       {"realloc", realloc, diverted_realloc},
	{"malloc", malloc, diverted_malloc}, {"calloc", calloc, diverted_calloc},
	{"mmap", mmap, diverted_mmap},
};

void allocation_samples_start(const struct ruby_host *own_host)
{
	host = own_host;
	objects.left = draw_gap(&objects);
	blocks.left = draw_gap(&blocks);
	is_sampling = true;
	for (size_t i = 0; i < ARRAY_SIZE(imports); i++)
		import_divert(&host->file, imports[i].name, imports[i].diverted);
}

void allocation_samples_stop(void)
{
	is_sampling = may_track = false;
	for (size_t i = 0; i < ARRAY_SIZE(imports); i++)
		import_divert(&host->file, imports[i].name, imports[i].real);
}

void allocation_samples_allow_tracking(bool is_allowed)
{
	may_track = is_allowed;
}
