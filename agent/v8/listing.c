#include "agent/v8/listing.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "agent/v8/existing.h"
#include "agent/v8/recorder.h"
#include "agent/v8/scripts.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/vm/v8/v8_code.h"

/* V8 takes memory for code in aligned chunks of at least this size, each of which starts with a header. */
enum { CHUNK_SIZE = 1 << 18, PAGES_PER_QUERY = 4096 };
enum { MOST_SEARCHES = 3, LARGEST_SWAPPED_GAP = 16 * CHUNK_SIZE };

static const struct v8_host *_Atomic events_host;
static atomic_uint machine_code_moves;

static void on_event(const struct v8_event *event)
{
	if (event->type == V8_CODE_MOVED && event->code_type != V8_EVENT_BYTECODE)
		machine_code_moves++;
	record_v8_event(events_host, event);
}

/* The host, with memory whose reads cannot fault. It is stale once the isolate has run. */
struct guarded_host {
	struct v8_host host;
	struct memory memory;
	struct copied_pages pages;
};

/* The caller frees it. */
static struct guarded_host *guard_host(const struct v8_host *host)
{
	struct guarded_host *guarded = host->vm.version ? calloc(1, sizeof(*guarded)) : NULL;
	if (guarded) {
		guarded->host = *host;
		guarded->memory = copied_memory(&guarded->pages);
		guarded->host.vm.memory = &guarded->memory;
	}
	return guarded;
}

static void find_roots(struct listing *listing)
{
	AUTO_FREE struct guarded_host *guarded = guard_host(listing->host);
	struct address_range builtins = v8_host_builtins(listing->host, listing->isolate);
	if (!guarded ||
	    !v8_find_roots(&guarded->host.vm, (uintptr_t)listing->isolate, builtins.size, &listing->roots))
		listing->roots = (struct v8_roots){0};
}

static struct v8_array all_scripts(const struct listing *listing)
{
	return !listing->is_by_v8
	               ? v8_all_scripts(&listing->host->vm, &listing->roots, (uintptr_t)listing->isolate)
	               : (struct v8_array){0};
}

/* 0 if the script at that place is dead. */
static uint64_t script_at(const struct listing *listing, uint64_t index)
{
	uint64_t script = v8_element(&listing->host->vm, all_scripts(listing), index);
	return v8_is(&listing->host->vm, script, V8_SCRIPT) ? script : 0;
}

void listing_begin(struct listing *listing, const struct v8_host *host, void *isolate, unsigned round)
{
	*listing = (struct listing){host, isolate, round, .first_index = writer_next_index()};
	events_host = host;
	scripts_begin_listing(isolate);
	find_roots(listing);
	listing->is_by_v8 = !listing->roots.scripts || !host->line_number || !v8_host_builtin_namer(host);
	host->set_event_handler(isolate, listing->is_by_v8 ? V8_EVENTS_WITH_EXISTING_CODE : 0, on_event);
	listing->scripts_left = all_scripts(listing).count;
}

/* Lists one function. Scripts are taken from the last to the first: when V8 drops dead ones the others move
 * down, so one may be listed twice, but none is passed over. */
static void step_through_scripts(struct listing *listing)
{
	const struct v8_host *host = listing->host;
	uint64_t script = script_at(listing, listing->scripts_left - 1);
	struct v8_array functions = script ? v8_script_functions(&host->vm, script) : (struct v8_array){0};
	if (script && v8_script_id(&host->vm, script) != listing->script_id) {
		listing->script_id = v8_script_id(&host->vm, script);
		listing->next_function = 0;
	}
	if (script && !functions.count)
		record_existing_webassembly(host, listing->isolate, script,
		                            v8_script_webassembly(&host->vm, script));
	if (listing->next_function >= functions.count) {
		listing->scripts_left--;
		return;
	}
	uint64_t function = v8_function(&host->vm, v8_element(&host->vm, functions, listing->next_function));
	/* V8 counts a script's lines when it is first asked for one. That may move every object, so the
	 * function is looked up anew in the next step. */
	if (listing->counted_script_id != listing->script_id && function &&
	    v8_function_bytecode(&host->vm, function)) {
		listing->counted_script_id = listing->script_id;
		host->line_number(&function, 0);
		return;
	}
	listing->next_function++;
	if (function)
		record_existing_function(host, listing->isolate, function);
}

/* Which pages of a part of the code range are in memory. */
struct residence {
	uint64_t start, end;
	unsigned char pages[PAGES_PER_QUERY];
};

/* With larger pages than COPIED_PAGE_SIZE, or if the kernel does not say, all count as resident. */
static bool is_resident(struct residence *known, uint64_t page, uint64_t range_end)
{
	if (page >= known->end) {
		known->start = page;
		known->end = MIN(page + (uint64_t)PAGES_PER_QUERY * COPIED_PAGE_SIZE, range_end);
		if (getpagesize() != COPIED_PAGE_SIZE ||
		    mincore((void *)(uintptr_t)page, known->end - page, known->pages))
			memset(known->pages, 1, sizeof(known->pages));
	}
	return known->pages[(page - known->start) / COPIED_PAGE_SIZE] & 1;
}

/* Most of the range is unused, and reading it would be slow. A chunk that is not resident may be swapped out,
 * though, so those that closely follow a used one are read too. */
static bool is_chunk_used(struct listing *listing, const struct memory *memory, uint64_t chunk,
                          bool is_in_memory)
{
	bool is_used = (is_in_memory || chunk - listing->last_used_chunk <= LARGEST_SWAPPED_GAP) &&
	               memory_word(memory, chunk);
	listing->last_used_chunk = is_used ? chunk : listing->last_used_chunk;
	return is_used;
}

/* False if the deadline came first. */
static bool search_code_range(struct listing *listing, uint64_t deadline)
{
	AUTO_FREE struct guarded_host *guarded = guard_host(listing->host);
	struct address_range range = v8_host_code_range(listing->host, listing->isolate);
	struct residence residence = {0};
	if (!listing->next_address) {
		listing->next_address = listing->last_used_chunk = ALIGN_UP(range.start, CHUNK_SIZE);
		listing->moves_before = machine_code_moves;
	}
	for (uint64_t page; guarded && (page = listing->next_address) < range.start + range.size;) {
		if (page % CHUNK_SIZE == 0 &&
		    !is_chunk_used(listing, &guarded->memory, page,
		                   is_resident(&residence, page, range.start + range.size))) {
			listing->next_address += CHUNK_SIZE;
			continue;
		}
		listing->next_address += COPIED_PAGE_SIZE;
		if (page - listing->builtins.start >= listing->builtins.size)
			record_unlisted_code(&guarded->host, listing->isolate, page, listing->first_index);
		if (clock_now() > deadline)
			return false;
	}
	return true;
}

static bool list_until(struct listing *listing, uint64_t deadline)
{
	static atomic_uint last_round;
	if (!listing->is_by_v8 && !listing->builtins.size)
		listing->builtins = record_builtins(
			listing->host, listing->isolate, &listing->roots,
			!listing->round || atomic_exchange(&last_round, listing->round) != listing->round);
	while (listing->scripts_left && clock_now() < deadline)
		step_through_scripts(listing);
	/* Between slices, the collector may move code to a part that has been searched. */
	while (!listing->scripts_left && search_code_range(listing, deadline)) {
		if (listing->moves_before == machine_code_moves || ++listing->searches == MOST_SEARCHES)
			return true;
		listing->next_address = 0;
	}
	return false;
}

bool listing_continue(struct listing *listing, uint64_t deadline)
{
	bool is_done = !writer_is_active() || list_until(listing, deadline);
	if (is_done)
		scripts_end_listing();
	return is_done;
}

/* A move from nowhere takes a handle from its owner. */
static void retract_functions(const struct v8 *vm, uint64_t script, struct buffer *records)
{
	struct v8_array functions = v8_script_functions(vm, script);
	for (uint64_t i = 0, now = clock_now(); i < functions.count; i++) {
		uint64_t function = v8_function(vm, v8_element(vm, functions, i));
		uint64_t bytecode = function ? v8_function_bytecode(vm, function) : 0;
		if (bytecode)
			journal_put_handle_move(records, now, 0, bytecode);
	}
}

void listing_retract(const struct listing *listing)
{
	CLEANUP(buffer_free) struct buffer records = {0};
	struct address_range range = v8_host_code_range(listing->host, listing->isolate);
	listing->host->set_event_handler(listing->isolate, 0, NULL);
	if (!writer_is_active())
		return;
	for (uint64_t i = 0; i < all_scripts(listing).count; i++)
		if (script_at(listing, i))
			retract_functions(&listing->host->vm, script_at(listing, i), &records);
	journal_put_range_unload(&records, clock_now(), range.start, range.size);
	writer_journal(&records);
}
