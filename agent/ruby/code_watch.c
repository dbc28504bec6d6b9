#include "agent/ruby/code_watch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/core/linking/imports.h"
#include "agent/core/writer.h"
#include "agent/ruby/code_loads.h"
#include "common/base/alloc.h"

/* Code that is this close together is one piece, since a byte of it may happen to equal the filler. */
enum { PAGE = 4096, PART = 256, MOST_OPEN_PAGES = 64, LARGEST_GAP = 12, LEAST_JIT_REGION = 1 << 20 };

/* What a page that is writable now was like before. */
struct open_page {
	const uint8_t *start;
	uint8_t before[PAGE];
};

static const struct ruby_host *host;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct open_page pages[MOST_OPEN_PAGES];
static size_t page_count;

/* An instruction that traps: 3.1's, then later versions'. A page that is new to the JIT is still zeroed. */
static bool is_filler(uint8_t byte)
{
	return byte == 0xcc || byte == 0x1e;
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
	return (is_filler(*bytes) || !*bytes) && !memcmp(bytes, bytes + 1, size - 1);
}

static void open_pages(const uint8_t *start, size_t size)
{
	for (const uint8_t *page = start; page < start + size; page += PAGE) {
		size_t slot = 0;
		while (slot < page_count && pages[slot].start != page)
			slot++;
		if (slot < page_count)
			continue;
		/* Pages that never become executable were no JIT's. */
		slot = page_count < MOST_OPEN_PAGES ? page_count++ : (uintptr_t)page / PAGE % MOST_OPEN_PAGES;
		pages[slot].start = page;
		memcpy(pages[slot].before, page, PAGE);
	}
}

/* A run of changed bytes, in the making. */
struct change {
	const uint8_t *start, *end;
	size_t fresh_bytes; /* where there was no code; a change with none only patches a jump */
};

static void finish_change(struct change *change)
{
	if (change->fresh_bytes > 2)
		code_load_fresh(host, change->start, change->end - change->start);
	*change = (struct change){0};
}

/* A page that YJIT's code collector has freed comes back zeroed, and gets no filler. */
static bool was_free(const struct open_page *page, size_t offset)
{
	enum { ZERO_RUN = 16 };
	size_t run = offset < PAGE - ZERO_RUN ? offset : PAGE - ZERO_RUN;
	return page->before[offset] ? is_filler(page->before[offset])
	                            : is_blank(page->before + run, ZERO_RUN);
}

static bool is_word_unchanged(const struct open_page *page, size_t offset)
{
	return !memcmp(page->start + offset, page->before + offset, sizeof(uint64_t));
}

static void compare_part(const struct open_page *page, size_t start, bool was_blank, struct change *change)
{
	for (size_t i = start; i < start + PART; i++) {
		const uint8_t *at = page->start + i;
		if (i % sizeof(uint64_t) == 0 && is_word_unchanged(page, i)) {
			i += sizeof(uint64_t) - 1;
			continue;
		}
		if (*at == page->before[i] || (was_blank && is_filler(*at)))
			continue;
		if (change->start && at - change->end > LARGEST_GAP)
			finish_change(change);
		change->start = change->start ?: at;
		change->end = at + 1;
		change->fresh_bytes += was_blank || was_free(page, i);
	}
}

static void compare_page(const struct open_page *page, struct change *change)
{
	bool was_blank = is_blank(page->before, PAGE);
	for (size_t start = 0; start < PAGE; start += PART) {
		bool is_unchanged =
			was_blank ? is_blank(page->start + start, PART) && is_filler(page->start[start])
				  : !memcmp(page->start + start, page->before + start, PART);
		if (!is_unchanged)
			compare_part(page, start, was_blank, change);
	}
}

/* In rising order, so that a change runs on across a page's end. */
static void close_pages(const uint8_t *start, size_t size)
{
	struct change change = {0};
	code_loads_note_region(start, size);
	for (;;) {
		struct open_page *lowest = NULL;
		for (struct open_page *page = pages; page < pages + page_count; page++)
			if (page->start >= start && page->start < start + size &&
			    (!lowest || page->start < lowest->start))
				lowest = page;
		if (!lowest)
			break;
		compare_page(lowest, &change);
		if (lowest != &pages[--page_count])
			*lowest = pages[page_count];
	}
	finish_change(&change);
}

/* The collector protects its own pages, also from a signal handler, and only patches code. */
static int diverted_mprotect(void *start, size_t size, int protection)
{
	if (!writer_is_active() || host->is_collecting())
		return mprotect(start, size, protection);
	pthread_mutex_lock(&lock);
	int result = mprotect(start, size, protection);
	if (!result && (protection & PROT_EXEC))
		close_pages(start, size);
	else if (!result && protection == (PROT_READ | PROT_WRITE) &&
	         size <= (size_t)PAGE * MOST_OPEN_PAGES / 2)
		open_pages(start, size);
	pthread_mutex_unlock(&lock);
	return result;
}

static void reset_after_fork(void)
{
	pthread_mutex_init(&lock, NULL);
}

void code_watch_install(const struct ruby_host *own_host)
{
	host = own_host;
	pthread_atfork(NULL, NULL, reset_after_fork);
	import_divert(&host->file, "mprotect", diverted_mprotect);
}

/* Code fills a page from its start, or from its middle. */
static void report_region(const uint8_t *start, const uint8_t *end)
{
	enum { PROBE = 16 };
	for (const uint8_t *at = start; at < end; at += PAGE) {
		const uint8_t *run = at;
		while (at < end && !(is_blank(at, PROBE) && is_blank(at + PAGE / 2, PROBE)))
			at += PAGE;
		if (at > run)
			code_load_stub(host, run, at - run);
	}
}

/* A JIT's region is large, or is followed by the rest of what it has reserved. Others' code may vanish as we
 * read it. */
void code_watch_report_existing(void)
{
	uint64_t code_start = 0, code_end = 0;
	size_t capacity = 0;
	AUTO_FREE char *line = NULL;
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return;
	pthread_mutex_lock(&lock);
	page_count = 0;
	while (getline(&line, &capacity, maps) > 0) {
		char *at;
		uint64_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
		bool is_anonymous = !strchr(at, '/') && !strstr(at, "[v"),
		     is_large = end - start >= LEAST_JIT_REGION;
		bool is_code = is_anonymous && !strncmp(at, " r-xp", 5);
		if (is_code && is_large)
			report_region((const uint8_t *)start, (const uint8_t *)end);
		else if (is_anonymous && is_large && start == code_end && !strncmp(at, " ---p", 5))
			report_region((const uint8_t *)code_start, (const uint8_t *)code_end);
		code_start = start;
		code_end = is_code && !is_large ? end : 0;
	}
	pthread_mutex_unlock(&lock);
	fclose(maps);
}
