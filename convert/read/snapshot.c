#include "convert/read/snapshot.h"

#include <signal.h>

enum stored_outcome snapshot_read(const struct snapshot *snapshot, uint64_t address, void *target,
                                  size_t size)
{
	size_t count = vector_count_up_to(&snapshot->stored, start, address);
	const struct stored_memory *stored = count ? &snapshot->stored.items[count - 1] : NULL;
	uint64_t skip = stored ? address - stored->start : 0;
	if (!stored || skip >= stored->size)
		return STORED_LEFT_OUT;
	return size <= stored->size - skip &&
	                       file_read_at(&snapshot->file, stored->offset + skip, target, size)
	               ? STORED_READ
	               : STORED_LOST;
}

const struct perf_mapping *snapshot_mapping(const struct snapshot *snapshot, uint64_t address)
{
	size_t count = vector_count_up_to(&snapshot->mappings, start, address);
	const struct perf_mapping *mapping = count ? &snapshot->mappings.items[count - 1] : NULL;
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
}
