#include "convert/read/perf/read_ahead.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* Records are put in order a round at a time, so the threads overlap best if the batches hold a round. */
enum { BATCH_COUNT = 32, MOST_PLAIN_BYTES = 256 << 10 };

struct batch {
	uint8_t *unpacked;                  /* the memory that the records were unpacked into */
	struct buffer plain;                /* copies of the records that were not compressed */
	VECTOR(struct perf_record) records; /* those with no bytes follow one another in `plain` */
	uint64_t offset;
	bool is_last;
};

struct read_ahead {
	struct perf_stream *stream;
	pthread_t thread;
	struct batch batches[BATCH_COUNT];

	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t filled, emptied; /* counts of batches */
	bool is_stopping;

	/* The reader's place. */
	struct batch *current;
	size_t next_record, next_byte;
};

static void fill(struct batch *batch, struct perf_stream *stream)
{
	batch->plain.size = batch->records.count = 0;
	for (struct perf_record record; perf_stream_next(stream, &record);) {
		if (!perf_stream_is_unpacking(stream)) {
			buffer_put(&batch->plain, record.bytes, record.size);
			record.bytes = NULL;
		}
		vector_push(&batch->records, record);
		if (!window_has_room(&stream->unpacked, UINT16_MAX) || batch->plain.size > MOST_PLAIN_BYTES)
			break;
	}
	if (batch->plain.failed)
		alloc_fail();
	batch->unpacked = window_trade(&stream->unpacked, batch->unpacked);
	batch->offset = stream->stored.offset;
	batch->is_last = stream->ended;
}

static void *fill_batches(void *context)
{
	struct read_ahead *ahead = context;
	for (bool goes_on = true; goes_on;) {
		fill(&ahead->batches[ahead->filled % BATCH_COUNT], ahead->stream);
		pthread_mutex_lock(&ahead->lock);
		ahead->filled++;
		pthread_cond_signal(&ahead->changed);
		while (ahead->filled - ahead->emptied == BATCH_COUNT && !ahead->is_stopping)
			pthread_cond_wait(&ahead->changed, &ahead->lock);
		goes_on = !ahead->is_stopping && !ahead->stream->ended;
		pthread_mutex_unlock(&ahead->lock);
	}
	return NULL;
}

struct read_ahead *read_ahead_start(struct perf_stream *stream)
{
	cpu_set_t processors;
	if (!sched_getaffinity(0, sizeof(processors), &processors) && CPU_COUNT(&processors) < 2)
		return NULL;
	struct read_ahead *ahead = xcalloc(1, sizeof(*ahead));
	*ahead = (struct read_ahead){stream, .lock = PTHREAD_MUTEX_INITIALIZER,
	                             .changed = PTHREAD_COND_INITIALIZER};
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = pthread_create(&ahead->thread, NULL, fill_batches, ahead);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		return ahead;
	free(ahead);
	return NULL;
}

static void take_next_batch(struct read_ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	ahead->emptied += ahead->current != NULL;
	pthread_cond_signal(&ahead->changed);
	while (ahead->filled == ahead->emptied)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	pthread_mutex_unlock(&ahead->lock);
	ahead->current = &ahead->batches[ahead->emptied % BATCH_COUNT];
	ahead->next_record = ahead->next_byte = 0;
}

bool read_ahead_next(struct read_ahead *ahead, struct perf_record *record)
{
	while (!ahead->current || ahead->next_record == ahead->current->records.count) {
		if (ahead->current && ahead->current->is_last)
			return false;
		take_next_batch(ahead);
	}
	*record = ahead->current->records.items[ahead->next_record++];
	if (!record->bytes) {
		record->bytes = ahead->current->plain.data + ahead->next_byte;
		ahead->next_byte += record->size;
	}
	return true;
}

uint64_t read_ahead_offset(const struct read_ahead *ahead)
{
	return ahead->current ? ahead->current->offset : 0;
}

void read_ahead_stop(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->is_stopping = true;
	pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	pthread_join(ahead->thread, NULL);
	for (size_t i = 0; i < BATCH_COUNT; i++) {
		free(ahead->batches[i].unpacked);
		buffer_free(&ahead->batches[i].plain);
		vector_free(&ahead->batches[i].records);
	}
	free(ahead);
}
