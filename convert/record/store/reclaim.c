#include "convert/record/store/reclaim.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/sort.h"
#include "common/base/text.h"

struct load_records {
	uint64_t start; /* they end where the next load's start */
	bool is_dead;
};

static bool is_agents(const struct code_source *source, const char *agents_folder)
{
	return source && source->journal && text_after(source->path, agents_folder);
}

static void make_hole(int fd, uint64_t start, uint64_t end)
{
	enum { BLOCK_SIZE = 4096 };
	start = ALIGN_UP(start, BLOCK_SIZE);
	if (start + BLOCK_SIZE <= end)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
		          (off_t)(end - end % BLOCK_SIZE - start));
}

void reclaim_retired_sources(struct jit_files *files, const char *agents_folder)
{
	vector_each (source, &files->replaced)
		code_source_free(*source);
	files->replaced.count = 0;
	vector_each (opened, &files->sources) {
		if (!opened->source || !opened->source->is_retired)
			continue;
		if (is_agents(opened->source, agents_folder)) {
			unlink(opened->source->path);
			unlink(opened->source->journal->framed.file.path);
		}
		code_source_free(opened->source);
		*opened = (struct opened_source){0};
	}
}

/* A load is dead if its process has played it, and neither that nor a fork of it has it now. */
static void reclaim_loads(struct code_source *source, size_t played, const struct int_map *live,
                          const struct int_map *spared)
{
	VECTOR(struct load_records) loads = {0};
	for (size_t i = 0; i < source->entry_count; i++) {
		struct code_slot *slot = code_source_slot(source, i);
		const struct jitdump_entry *entry = code_slot_entry(slot);
		struct code **code = slot->code ? &source->codes.items[slot->code - 1] : NULL;
		bool is_dead = i < played && !int_map_get(live, (uintptr_t)slot) &&
		               !(code && int_map_get(spared, (uintptr_t)*code));
		uint64_t start = entry->is_move ? entry->offset : entry->lines_offset ?: entry->unwinding_offset ?: entry->offset;
		vector_push(&loads, (struct load_records){start, is_dead});
		if (is_dead && !entry->is_move)
			int_map_set(&source->journal->code_offsets, entry->index, 0);
		if (is_dead && code) {
			code_free(*code);
			*code = NULL;
			slot->code = 0;
		}
	}
	AUTO_CLOSE int fd = open(source->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	vector_sort_by(&loads, start);
	for (size_t i = 0, first = 0; i < loads.count; i++) {
		if (loads.items[i].is_dead && i + 1 < loads.count)
			continue;
		make_hole(fd, loads.items[first].start, loads.items[i].start);
		first = i + 1;
	}
	vector_free(&loads);
}

void reclaim_dead_code(struct space *space, const char *agents_folder, const struct int_map *spared)
{
	CLEANUP(int_map_free) struct int_map live = {0};
	int_map_each (struct process, process, &space->processes) {
		process_note_change(process, false);
		for (const struct range *range = range_map_overlap(&process->live_code, 0, UINT64_MAX); range;
		     range = range_map_overlap(&process->live_code, range->end, UINT64_MAX))
			int_map_set(&live, (uintptr_t)range->owner, true);
	}
	int_map_each (struct process, process, &space->processes)
		vector_each (feed, &process->feeds)
			if (!feed->only_pid && is_agents(feed->source, agents_folder))
				reclaim_loads(feed->source, feed->next_entry, &live, spared);
}

void reclaim_passed_records(const struct journal *journal, uint64_t *offset, uint64_t time)
{
	struct framed_file framed = journal->framed;
	AUTO_CLOSE int fd = open(framed.file.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	uint64_t start = *offset = MAX(*offset, framed.header_size);
	struct record_scan scan = {&framed, window_over_file(fd, start, framed.scanned)};
	for (struct record record; record_scan_next(&scan, &record) && record.time < time;) {
		*offset = record.offset + record.size;
		if (journal_kind_is_for_unwinding(record.kind))
			continue;
		make_hole(fd, start, record.offset);
		start = *offset;
	}
	make_hole(fd, start, *offset);
	window_free(&scan.window);
}
