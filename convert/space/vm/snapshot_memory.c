#include "convert/space/vm/snapshot_memory.h"

#include <unistd.h>

#include "common/base/text.h"
#include "convert/read/mapping_names.h"

enum { CACHED_PAGES = 2048 };

struct cached_page {
	uint64_t start, generation;
	bool is_readable;
	uint8_t bytes[SNAPSHOT_PAGE_SIZE];
};

/* A file's last page is filled up with zeros. */
static bool read_from_file(const struct snapshot_memory *memory, uint64_t page, uint8_t *bytes)
{
	const struct mapped_region *mapping = snapshot_mapping(memory->snapshot, page);
	const struct range *mapped = range_map_find(&memory->files, page);
	const struct file *file = mapping && mapped ? module_contents(mapped->owner) : NULL;
	uint64_t offset = file ? page - mapping->start + mapping->file_offset : 0;
	memset(bytes, 0, SNAPSHOT_PAGE_SIZE);
	return file && offset < file->size &&
	       file_read_at(file, offset, bytes, MIN(SNAPSHOT_PAGE_SIZE, file->size - offset));
}

static const uint8_t *find_page(struct snapshot_memory *memory, uint64_t page)
{
	const uint8_t *held = int_map_get_pointer(&memory->held, page);
	struct cached_page *cached = &memory->cache[hash_word(page) % CACHED_PAGES];
	if (held)
		return held;
	if (cached->start != page || cached->generation != memory->generation) {
		bool is_listed = snapshot_mapping(memory->snapshot, page);
		if (!is_listed && !memory->runs_on)
			return NULL;
		enum stored_outcome outcome =
			snapshot_read(memory->snapshot, page, cached->bytes, SNAPSHOT_PAGE_SIZE);
		cached->is_readable = outcome == STORED_READ || (outcome == STORED_LEFT_OUT &&
		                                                 read_from_file(memory, page, cached->bytes));
		cached->start = page;
		cached->generation = memory->generation;
		memory->has_missed_mapping |= !is_listed && cached->is_readable;
	}
	return cached->is_readable ? cached->bytes : NULL;
}

static bool read_pages(void *context, uint64_t address, void *target, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t skip = (address + done) % SNAPSHOT_PAGE_SIZE;
		const uint8_t *page = find_page(context, address + done - skip);
		if (!page)
			return false;
		part = MIN(size - done, SNAPSHOT_PAGE_SIZE - skip);
		memcpy((uint8_t *)target + done, page + skip, part);
	}
	return true;
}

void snapshot_memory_init(struct snapshot_memory *memory, const struct snapshot *snapshot)
{
	*memory = (struct snapshot_memory){{read_pages, memory},
	                                   snapshot,
	                                   .cache = xcalloc(CACHED_PAGES, sizeof(struct cached_page)),
	                                   .generation = 1};
}

void snapshot_memory_free(struct snapshot_memory *memory)
{
	snapshot_memory_release(memory);
	range_map_free(&memory->files);
	free(memory->cache);
}

void snapshot_memory_hold(struct snapshot_memory *memory, uint64_t start, uint64_t size)
{
	const struct mapped_region *mapping = snapshot_mapping(memory->snapshot, start);
	uint64_t limit = memory->runs_on ? UINT64_MAX : mapping ? mapping->start + mapping->size : 0;
	uint64_t end = MIN(range_end(start, size), limit);
	for (start -= start % SNAPSHOT_PAGE_SIZE; start < end && int_map_get(&memory->held, start);)
		start += SNAPSHOT_PAGE_SIZE;
	if (start >= end)
		return;
	size = ALIGN_UP(end - start, SNAPSHOT_PAGE_SIZE);
	uint8_t *block = vector_push(&memory->held_blocks, xreallocarray(NULL, size, 1));
	if (snapshot_read(memory->snapshot, start, block, size) == STORED_READ)
		snapshot_memory_hold_copy(memory, start, block, size);
}

void snapshot_memory_hold_copy(struct snapshot_memory *memory, uint64_t start, uint8_t *copy, uint64_t size)
{
	for (uint64_t done = 0; done + SNAPSHOT_PAGE_SIZE <= size; done += SNAPSHOT_PAGE_SIZE)
		int_map_set_pointer(&memory->held, start + done, copy + done);
}

void snapshot_memory_correct(struct snapshot_memory *memory, uint64_t address, uint8_t byte)
{
	snapshot_memory_hold(memory, address, 1);
	uint8_t *page = int_map_get_pointer(&memory->held, address - address % SNAPSHOT_PAGE_SIZE);
	if (page)
		page[address % SNAPSHOT_PAGE_SIZE] = byte;
}

void snapshot_memory_refresh(struct snapshot_memory *memory)
{
	memory->generation++;
}

void snapshot_memory_release(struct snapshot_memory *memory)
{
	vector_each (block, &memory->held_blocks)
		free(*block);
	vector_free(&memory->held_blocks);
	int_map_free(&memory->held);
	snapshot_memory_refresh(memory);
}

uint8_t *snapshot_memory_copy(const struct snapshot_memory *memory, uint64_t start, uint64_t size)
{
	uint8_t *copy = xcalloc(size, 1);
	for (uint64_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, SNAPSHOT_PAGE_SIZE - (start + done) % SNAPSHOT_PAGE_SIZE);
		memory_read(&memory->memory, start + done, copy + done, part);
	}
	return copy;
}
