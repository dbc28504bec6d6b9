#include "convert/read/snapshot/snapshot.h"

#include <signal.h>
#include <unistd.h>

enum { PAGE_SIZE = 4096, PAGE_IN_USE_SHIFT = 62 /* the two bits for present and swapped */ };

static const struct stored_memory *stored_at(const struct snapshot *snapshot, uint64_t address)
{
	size_t count = vector_count_up_to(&snapshot->stored, start, address);
	const struct stored_memory *stored = count ? &snapshot->stored.items[count - 1] : NULL;
	return stored && address - stored->start < stored->size ? stored : NULL;
}

enum stored_outcome snapshot_read(const struct snapshot *snapshot, uint64_t address, void *target,
                                  size_t size)
{
	const struct stored_memory *stored = stored_at(snapshot, address);
	if (!stored)
		return STORED_LEFT_OUT;
	uint64_t skip = address - stored->start;
	return size <= stored->size - skip &&
	                       file_read_at(&snapshot->file, stored->offset + skip, target, size)
	               ? STORED_READ
	               : STORED_LOST;
}

static bool has_no_pages(const struct file *page_map, uint64_t address, size_t size)
{
	size_t count = (address + size - 1) / PAGE_SIZE - address / PAGE_SIZE + 1;
	AUTO_FREE uint64_t *entries = xcalloc(count, sizeof(*entries));
	bool is_unused = page_map->path && file_read_at(page_map, address / PAGE_SIZE * sizeof(*entries),
	                                                entries, count * sizeof(*entries));
	for (size_t i = 0; is_unused && i < count; i++)
		is_unused = !(entries[i] >> PAGE_IN_USE_SHIFT);
	return is_unused;
}

/* The kernel leaves holes in a core for such pages. */
bool snapshot_is_untouched(const struct snapshot *snapshot, uint64_t address, size_t size)
{
	if (snapshot->is_live)
		return has_no_pages(&snapshot->page_map, address, size);
	const struct stored_memory *stored = stored_at(snapshot, address);
	uint64_t offset = stored ? stored->offset + (address - stored->start) : 0;
	off_t data = stored ? lseek(snapshot->file.fd, (off_t)offset, SEEK_DATA) : -1;
	return data >= 0 && (uint64_t)data >= offset + size;
}

const struct mapped_region *snapshot_mapping(const struct snapshot *snapshot, uint64_t address)
{
	size_t count = vector_count_up_to(&snapshot->mappings, start, address);
	const struct mapped_region *mapping = count ? &snapshot->mappings.items[count - 1] : NULL;
	return mapping && address - mapping->start < mapping->size ? mapping : NULL;
}

struct signal_report signal_report_parse(struct cursor info)
{
	struct signal_report report = {(int32_t)cursor_u32(&info)};
	cursor_u32(&info);
	int32_t code = (int32_t)cursor_u64(&info);
	report.address = cursor_u64(&info);
	report.has_address = !info.failed && code > 0 && code != SI_KERNEL &&
	                     (report.number == SIGSEGV || report.number == SIGBUS ||
	                      report.number == SIGILL || report.number == SIGFPE);
	return report;
}

char *signal_name(int32_t number)
{
	const char *name = sigabbrev_np(number);
	return name ? xformat("SIG%s", name) : xformat("signal %d", number);
}

void snapshot_free(struct snapshot *snapshot)
{
	vector_free(&snapshot->threads);
	vector_free(&snapshot->stored);
	proc_mappings_free(&snapshot->mappings);
	intern_free(&snapshot->paths);
	file_close(&snapshot->file);
	file_close(&snapshot->page_map);
}
