#include "agent/v8/scripts.h"

#include <pthread.h>

#include "agent/core/process_start.h"
#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/vm/v8/v8_code_map.h"

/* V8 never says when a script dies, so the table has a fixed size. An isolate's scripts take slots in turn,
 * and one that has been displaced is merely journalled again. */
enum { SLOT_COUNT = 1 << 14 };

static struct journalled_script {
	const void *isolate;
	int32_t id;
} journalled[SLOT_COUNT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A script that is met in a listing may have been loaded at any time since the process began. A thread that
 * is listing has that time under this key. A thread-local variable would make the agent link the dynamic
 * loader. */
static pthread_key_t listing_key;
static bool has_listing_key;

static void make_listing_key(void)
{
	has_listing_key = !pthread_key_create(&listing_key, NULL);
}

static void set_listing_time(uint64_t time)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_listing_key);
	if (has_listing_key)
		pthread_setspecific(listing_key, (void *)(uintptr_t)time);
}

static uint64_t earliest_load_time(void)
{
	if (!has_listing_key)
		return process_start_time();
	return (uintptr_t)pthread_getspecific(listing_key) ?: clock_read(CLOCK_REALTIME);
}

/* The journal may be a new one, and a new isolate may have the address of one that has ended. */
void scripts_begin_listing(const void *isolate)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < SLOT_COUNT; i++)
		if (journalled[i].isolate == isolate)
			journalled[i].isolate = NULL;
	pthread_mutex_unlock(&lock);
	set_listing_time(process_start_time());
}

void scripts_end_listing(void)
{
	set_listing_time(0);
}

static bool is_first_sight(const void *isolate, int32_t id)
{
	struct journalled_script *slot = &journalled[(hash_word((uintptr_t)isolate) + id) % SLOT_COUNT];
	pthread_mutex_lock(&lock);
	bool is_first = slot->isolate != isolate || slot->id != id;
	*slot = (struct journalled_script){isolate, id};
	pthread_mutex_unlock(&lock);
	return is_first;
}

void scripts_journal_once(const struct v8 *vm, const void *isolate, const struct v8_script *script)
{
	CLEANUP(buffer_free) struct buffer name = {0}, text = {0}, record = {0};
	struct script_facts facts;
	if (!is_first_sight(isolate, script->id) || !v8_describe_script(vm, script, &facts, &name, &text))
		return;
	facts.loaded_after = earliest_load_time();
	journal_put_script(&record, clock_now(), first_function_id(isolate, script), &facts,
	                   buffer_string(&name), buffer_string(&text));
	record.failed |= name.failed || text.failed;
	writer_journal(&record);
	/* The recorder copies the map when it sees the record, and must do so before the map is replaced. */
	if (text.size)
		writer_flush();
}
