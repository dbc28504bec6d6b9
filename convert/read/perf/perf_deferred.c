#include "convert/read/perf/perf_deferred.h"

enum { WORD = sizeof(uint64_t), TAIL_SIZE = 2 * WORD /* the mark and the cookie */ };

void perf_deferred_collect(struct perf_deferred *deferred, const struct perf_stream *stream)
{
	CLEANUP(perf_stream_free)
	struct perf_stream again = {
		.stored = window_over_file(stream->file.fd, stream->start, stream->stored.limit),
		.swap = stream->swap};
	deferred->is_collected = true;
	for (struct perf_record record; perf_stream_next(&again, &record);) {
		if (record.type != PERF_KERNEL_CALLCHAIN_DEFERRED)
			continue;
		struct cursor body = cursor_over(record.bytes + PERF_RECORD_HEADER_SIZE,
		                                 record.size - PERF_RECORD_HEADER_SIZE, record.swap);
		uint64_t cookie = cursor_u64(&body);
		struct cursor chain = cursor_slice(&body, cursor_u64(&body), WORD);
		if (!body.failed)
			int_map_set(&deferred->chain_by_cookie, cookie,
			            intern(&deferred->chains, chain.at, cursor_left(&chain)));
	}
}

static uint32_t find_chain(const struct perf_deferred *deferred, struct cursor callchain)
{
	cursor_take(&callchain, cursor_left(&callchain) - TAIL_SIZE);
	uint64_t mark = cursor_u64(&callchain), cookie = cursor_u64(&callchain);
	return mark == PERF_CALLCHAIN_USER_DEFERRED ? int_map_get(&deferred->chain_by_cookie, cookie) : 0;
}

static void put_word(struct buffer *out, uint64_t word, bool swap)
{
	buffer_put_u64(out, swap ? __builtin_bswap64(word) : word);
}

void perf_deferred_join(struct perf_deferred *deferred, struct perf_record *record)
{
	struct perf_sample sample;
	if (!perf_parse_sample(record, &sample))
		return;
	struct intern_key user = intern_key(&deferred->chains, find_chain(deferred, sample.callchain));
	size_t size = record->size - WORD + user.size,
	       kernel_size = cursor_left(&sample.callchain) - TAIL_SIZE;
	if (!user.size || size > PERF_RECORD_SIZE_LIMIT)
		return;
	struct buffer *out = &deferred->joined;
	uint16_t stored_size = record->swap ? __builtin_bswap16(size) : size;
	out->size = 0;
	buffer_put(out, record->bytes, sample.callchain_span.start);
	buffer_patch(out, offsetof(struct perf_event_header, size), &stored_size, sizeof(stored_size));
	put_word(out, (kernel_size + WORD + user.size) / WORD, record->swap);
	buffer_put(out, sample.callchain.at, kernel_size);
	put_word(out, PERF_CONTEXT_USER, record->swap);
	buffer_put(out, user.bytes, user.size);
	buffer_put(out, record->bytes + sample.callchain_span.end, record->size - sample.callchain_span.end);
	if (out->failed)
		alloc_fail();
	record->bytes = out->data;
	record->size = out->size;
}

void perf_deferred_free(struct perf_deferred *deferred)
{
	int_map_free(&deferred->chain_by_cookie);
	intern_free(&deferred->chains);
	buffer_free(&deferred->joined);
}
