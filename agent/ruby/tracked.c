#include "agent/ruby/tracked.h"

#include <pthread.h>

#include "agent/core/sampling/allocations.h"
#include "agent/core/side_stacks/signals.h"
#include "agent/ruby/c_api.h"
#include "common/base/alloc.h"

/* Ruby promotes an object that has outlived so many collections. */
enum { OLD_AGE = 3 };

enum fate { FATE_OPEN, FATE_PROMOTED, FATE_SURVIVED };

struct entry {
	uintptr_t address; /* 0 if the entry is not in use */
	uint64_t id;
	uint64_t birth; /* how many collections had begun */
	uint16_t next;  /* in its bucket, or among the unused */
	uint8_t fate;
	bool is_block;
};

_Atomic uint16_t tracked_buckets[TRACKED_BUCKETS];
atomic_bool tracked_has_entries;

static struct {
	pthread_mutex_t lock;
	struct entry entries[1 + MOST_TRACKED_OBJECTS]; /* numbered from 1 */
	uint16_t last_used, first_unused;
} table = {PTHREAD_MUTEX_INITIALIZER};

static struct entry *next_entry(struct entry *entry)
{
	for (entry++; entry <= table.entries + table.last_used; entry++)
		if (entry->address)
			return entry;
	return NULL;
}

static void link_entry(struct entry *entry)
{
	entry->next = *tracked_bucket(entry->address);
	*tracked_bucket(entry->address) = entry - table.entries;
}

static void unlink_entry(const struct entry *entry)
{
	_Atomic uint16_t *bucket = tracked_bucket(entry->address);
	struct entry *before = &table.entries[*bucket];
	if (before == entry) {
		*bucket = entry->next;
		return;
	}
	while (&table.entries[before->next] != entry)
		before = &table.entries[before->next];
	before->next = entry->next;
}

static void drop(struct entry *entry)
{
	allocation_forget(entry->id, entry->fate != FATE_OPEN);
	unlink_entry(entry);
	*entry = (struct entry){.next = table.first_unused};
	table.first_unused = entry - table.entries;
}

static struct entry *take_entry(void)
{
	struct entry *entry = &table.entries[table.first_unused];
	if (!table.first_unused)
		return table.last_used < MOST_TRACKED_OBJECTS ? &table.entries[++table.last_used] : NULL;
	table.first_unused = entry->next;
	return entry;
}

void tracked_add(uintptr_t address, uint64_t id, bool is_block)
{
	pthread_mutex_lock(&table.lock);
	struct entry *entry = take_entry();
	if (entry) {
		*entry = (struct entry){address, id, ruby_api.gc_count(), .is_block = is_block};
		link_entry(entry);
		tracked_has_entries = true;
	} else {
		allocation_forget(id, false);
	}
	pthread_mutex_unlock(&table.lock);
}

void tracked_remove(uintptr_t address)
{
	pthread_mutex_lock(&table.lock);
	uint16_t number = *tracked_bucket(address);
	while (number && table.entries[number].address != address)
		number = table.entries[number].next;
	if (number)
		drop(&table.entries[number]);
	pthread_mutex_unlock(&table.lock);
}

static void follow_moves(void *host)
{
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(NULL));
	pthread_mutex_lock(&table.lock);
	for (struct entry *entry = table.entries; (entry = next_entry(entry));) {
		if (entry->is_block)
			continue;
		unlink_entry(entry);
		entry->address = cruby_follow_move(&view.vm, entry->address);
		link_entry(entry);
	}
	pthread_mutex_unlock(&table.lock);
}

/* Only an object hears of a compaction. This one has no class, so the program cannot see it. */
static void watch_compactions(const struct ruby_host *host)
{
	static const struct ruby_data_type type = {"jitagent", .compact = follow_moves};
	static bool is_watching;
	if (!is_watching)
		ruby_api.gc_register_mark_object(ruby_api.data_typed_object_wrap(0, (void *)host, &type));
	is_watching = true;
}

/* What was born when fewer than so many collections had begun has that fate, if it is still there. */
struct verdict {
	uint64_t promoted_below, survived_below;
};

static uint64_t old_enough_by(uint64_t collections)
{
	return collections >= OLD_AGE ? collections - OLD_AGE + 1 : 0;
}

static bool latest_collection_has(const char *key, const char *value)
{
	return ruby_api.gc_latest_gc_info(ruby_symbol(key)) == ruby_symbol(value);
}

/* A request's objects may happen to be in use during a major collection, so that proves long life only for
 * those that were old before it. The exception is one that the program has asked for. */
static struct verdict judge_collections(void)
{
	/* Sweeping is lazy, so a major collection is often seen before it has proved anything. Its number is
	 * above `after` and at most `until`. */
	static struct {
		uint64_t after, until;
	} major;
	static uint64_t majors_seen, begun_seen;
	uint64_t begun = ruby_api.gc_count(), majors = ruby_api.gc_stat(ruby_symbol("major_gc_count"));
	uint64_t ended = begun - !latest_collection_has("state", "none");
	struct verdict verdict = {old_enough_by(ended)};
	if (majors > majors_seen && !major.until)
		major = (typeof(major)){begun_seen, begun};
	if (major.until && ended >= major.until) {
		bool was_asked_for = ended == begun && latest_collection_has("gc_by", "method");
		verdict.survived_below = was_asked_for ? begun : old_enough_by(major.after);
		major.until = 0;
	}
	majors_seen = majors;
	begun_seen = begun;
	return verdict;
}

void tracked_review(const struct ruby_host *host)
{
	watch_compactions(host);
	struct verdict verdict = judge_collections();
	pthread_mutex_lock(&table.lock);
	for (struct entry *entry = table.entries; (entry = next_entry(entry));) {
		if (!allocation_is_tracked(entry->id)) {
			drop(entry);
		} else if (entry->fate < FATE_SURVIVED && entry->birth < verdict.survived_below) {
			entry->fate = FATE_SURVIVED;
			allocation_survived(entry->id);
		} else if (entry->fate < FATE_PROMOTED && entry->birth < verdict.promoted_below) {
			entry->fate = FATE_PROMOTED;
			allocation_promoted(entry->id);
		}
	}
	pthread_mutex_unlock(&table.lock);
}

void tracked_give_up(void)
{
	pthread_mutex_lock(&table.lock);
	for (struct entry *entry = table.entries; (entry = next_entry(entry));)
		drop(entry);
	pthread_mutex_unlock(&table.lock);
}

void tracked_clear(void)
{
	pthread_mutex_lock(&table.lock);
	for (size_t i = 0; i < TRACKED_BUCKETS; i++)
		if (tracked_buckets[i])
			tracked_buckets[i] = 0;
	table.last_used = table.first_unused = 0;
	tracked_has_entries = false;
	pthread_mutex_unlock(&table.lock);
}

/* Another thread may have been changing the table. */
void tracked_note_fork(void)
{
	table.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	if (table.last_used)
		tracked_clear();
}
