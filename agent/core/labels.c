#include "agent/core/labels.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/writer.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/hash.h"

struct label {
	const char *key, *value;
	size_t key_length, value_length;
};

struct label_list {
	struct label items[MOST_LABELS_IN_SET];
	size_t count;
};

/* Sets, keys and labels are told apart by 64-bit hashes. No table is ever more than half full. */
enum { MOST_KNOWN_TEXTS = 4 * MOST_LABEL_SETS };
/* Pages that are never used take no memory. A set has 500 bytes on average if there is room for all. */
enum { LARGEST_SET = MOST_LABELS_IN_SET * 2 * (LONGEST_LABEL_TEXT + 1), ROOM_FOR_PAIRS = 2 << 20 };
struct slot {
	uint64_t hash;
	uint32_t number;
};

static struct {
	pthread_mutex_t lock;
	atomic_bool are_wanted;
	/* A set is its pairs, in the order of their keys. */
	struct {
		char *pairs;
		size_t size;
	} sets[MOST_LABEL_SETS];
	char pairs[ROOM_FOR_PAIRS];
	uint32_t pairs_size, last_set, known_texts;
	struct slot set_numbers[2 * MOST_LABEL_SETS];
	struct slot texts[2 * MOST_KNOWN_TEXTS]; /* a key's number is how many values it has had */
} labels;

/* The thread that held it in the parent is not in the child. */
static void reset_lock(void)
{
	labels.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_lock);
}

static void lock(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&labels.lock);
}

/* The slot that has the hash, or else the free one where it belongs. */
static struct slot *find_slot(struct slot *slots, size_t count, uint64_t hash)
{
	size_t at = hash % count;
	while (slots[at].number && slots[at].hash != hash)
		at = (at + 1) % count;
	slots[at].hash = hash;
	return &slots[at];
}

/* False if the value is new, and its key has no room for it. */
static bool admit_value(const struct label *label)
{
	uint64_t key_hash = hash_bytes(label->key, label->key_length, 0);
	struct slot *value = find_slot(labels.texts, ARRAY_SIZE(labels.texts),
	                               hash_bytes(label->value, label->value_length, key_hash));
	if (value->number)
		return true;
	if (labels.known_texts + 2 > MOST_KNOWN_TEXTS)
		return false;
	/* The slot is taken first, or the key might be given the same one. */
	value->number = 1;
	struct slot *key = find_slot(labels.texts, ARRAY_SIZE(labels.texts), key_hash);
	if (key->number == MOST_VALUES_OF_LABEL) {
		value->number = 0;
		return false;
	}
	labels.known_texts += key->number++ ? 1 : 2;
	return true;
}

static int compare_keys(const struct label *a, const struct label *b)
{
	return memcmp(a->key, b->key, MIN(a->key_length, b->key_length))
	               ?: (int)a->key_length - (int)b->key_length;
}

static void insert(struct label_list *list, struct label label)
{
	size_t at = 0;
	while (at < list->count && compare_keys(&list->items[at], &label) < 0)
		at++;
	if (at == list->count || compare_keys(&list->items[at], &label)) {
		if (list->count == MOST_LABELS_IN_SET)
			return;
		memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(label));
	}
	list->items[at] = label;
}

static void insert_pairs(struct label_list *list, const char *pairs, size_t size, bool is_new)
{
	for (struct cursor rest = cursor_over(pairs, size, false); cursor_left(&rest);) {
		const char *key = cursor_string(&rest), *value = cursor_string(&rest);
		struct label label = {key, value, strnlen(key, LONGEST_LABEL_TEXT),
		                      strnlen(value, LONGEST_LABEL_TEXT)};
		if (rest.failed || !*key)
			continue;
		if (is_new && !admit_value(&label))
			label = (struct label){key, LABEL_OVERFLOW, label.key_length, strlen(LABEL_OVERFLOW)};
		insert(list, label);
	}
}

static void journal_set(uint32_t set)
{
	static uint8_t bytes[2 * JITDUMP_RECORD_HEADER_SIZE + LARGEST_SET];
	struct buffer record = buffer_over(bytes, sizeof(bytes));
	size_t start = record_begin(&record, JOURNAL_LABELS, clock_now());
	buffer_put_uleb(&record, set);
	buffer_put(&record, labels.sets[set].pairs, labels.sets[set].size);
	record_end(&record, start);
	writer_journal_from_handler(&record);
}

/* 0 if the set is new and there is no room for it, among the first `most`. */
static uint32_t find_set(const struct label_list *list, uint32_t most)
{
	static uint8_t bytes[LARGEST_SET + 1];
	struct buffer pairs = buffer_over(bytes, sizeof(bytes));
	for (const struct label *label = list->items; label < list->items + list->count; label++) {
		buffer_put(&pairs, label->key, label->key_length);
		buffer_put_u8(&pairs, '\0');
		buffer_put(&pairs, label->value, label->value_length);
		buffer_put_u8(&pairs, '\0');
	}
	struct slot *slot = find_slot(labels.set_numbers, ARRAY_SIZE(labels.set_numbers),
	                              hash_bytes(bytes, pairs.size, 0));
	if (slot->number || !pairs.size || labels.last_set + 1 >= most ||
	    labels.pairs_size + pairs.size > (size_t)ROOM_FOR_PAIRS / MOST_LABEL_SETS * most)
		return slot->number;
	labels.sets[labels.last_set + 1].pairs = memcpy(labels.pairs + labels.pairs_size, bytes, pairs.size);
	labels.pairs_size += pairs.size;
	labels.sets[labels.last_set + 1].size = pairs.size;
	slot->number = ++labels.last_set;
	if (labels.are_wanted)
		journal_set(slot->number);
	return slot->number;
}

static uint32_t add_and_unlock(uint32_t outer, const char *pairs, size_t size)
{
	/* The last numbers are kept for sets that have only their keys. */
	enum { RESERVED_SETS = 64 };
	int host_errno = errno;
	struct label_list list = {0};
	if (outer <= labels.last_set)
		insert_pairs(&list, labels.sets[outer].pairs, labels.sets[outer].size, false);
	insert_pairs(&list, pairs, size, true);
	uint32_t set = find_set(&list, MOST_LABEL_SETS - RESERVED_SETS);
	for (struct label *label = list.items; !set && label < list.items + list.count; label++)
		*label =
			(struct label){label->key, LABEL_OVERFLOW, label->key_length, strlen(LABEL_OVERFLOW)};
	set = set ?: find_set(&list, MOST_LABEL_SETS);
	pthread_mutex_unlock(&labels.lock);
	errno = host_errno;
	return set;
}

uint32_t labels_add(uint32_t outer, const char *pairs, size_t size)
{
	lock();
	return add_and_unlock(outer, pairs, size);
}

uint32_t labels_add_from_handler(const char *pairs, size_t size)
{
	return labels.are_wanted && !pthread_mutex_trylock(&labels.lock) ? add_and_unlock(0, pairs, size) : 0;
}

bool labels_are_wanted(void)
{
	return labels.are_wanted;
}

static void write_switch(int32_t tid, uint64_t time, uint32_t set, void (*write)(struct buffer *))
{
	int host_errno = errno;
	uint8_t bytes[2 * JITDUMP_RECORD_HEADER_SIZE];
	struct buffer record = buffer_over(bytes, sizeof(bytes));
	size_t start = record_begin(&record, JOURNAL_LABEL_SWITCH, time);
	buffer_put_u32(&record, tid);
	buffer_put_uleb(&record, set);
	record_end(&record, start);
	write(&record);
	errno = host_errno;
}

void labels_switch(uint32_t set)
{
	if (labels.are_wanted)
		write_switch((int32_t)syscall(SYS_gettid), clock_now(), set, writer_journal);
}

void labels_note_switch(int32_t tid, uint64_t time, uint32_t set)
{
	if (labels.are_wanted)
		write_switch(tid, time, set, writer_journal_from_handler);
}

void labels_note_sample(const ucontext_t *context, uint32_t set, const char *thread_name)
{
	int host_errno = errno;
	uint8_t bytes[3 * JITDUMP_RECORD_HEADER_SIZE + LONGEST_LABEL_TEXT];
	struct buffer record = buffer_over(bytes, sizeof(bytes));
	size_t start = record_begin(&record, JOURNAL_SAMPLE_LABELS, clock_now());
	buffer_put_u32(&record, syscall(SYS_gettid));
	buffer_put_u64(&record, context_pc(context));
	buffer_put_uleb(&record, set);
	if (thread_name)
		buffer_put(&record, thread_name, strnlen(thread_name, LONGEST_LABEL_TEXT));
	buffer_put_u8(&record, '\0');
	record_end(&record, start);
	if (labels.are_wanted)
		writer_journal_from_handler(&record);
	errno = host_errno;
}

void labels_start(void)
{
	lock();
	for (uint32_t set = 1; set <= labels.last_set; set++)
		journal_set(set);
	labels.are_wanted = true;
	pthread_mutex_unlock(&labels.lock);
}

void labels_stop(void)
{
	if (labels.are_wanted && labels.last_set)
		write_switch(JOURNAL_EVERY_THREAD, clock_now(), 0, writer_journal);
	labels.are_wanted = false;
}
