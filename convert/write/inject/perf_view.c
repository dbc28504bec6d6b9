#include "convert/write/inject/perf_view.h"

#include <sys/mman.h>

static struct range_map *mappings_of(struct perf_view *view, int32_t pid)
{
	struct range_map *mappings = int_map_get_pointer(&view->processes, (uint32_t)pid);
	if (!mappings)
		int_map_set_pointer(&view->processes, (uint32_t)pid,
		                    mappings = xcalloc(1, sizeof(*mappings)));
	return mappings;
}

static void free_mappings(void *mappings)
{
	if (mappings)
		range_map_free(mappings);
	free(mappings);
}

/* perf gives a child its parent's mappings, and keeps a process's own across an exec. */
static void follow_fork(struct perf_view *view, const struct task *task)
{
	const struct range_map *parent = int_map_get_pointer(&view->processes, (uint32_t)task->parent_pid);
	free_mappings(int_map_get_pointer(&view->processes, (uint32_t)task->pid));
	int_map_set(&view->processes, (uint32_t)task->pid, 0);
	view->changes++;
	if (parent)
		range_map_copy(mappings_of(view, task->pid), parent);
}

static void cover(struct perf_view *view, struct range_map *mappings, struct range range)
{
	size_t removals = mappings->removals;
	range_map_overlay(mappings, range);
	view->changes += mappings->removals != removals;
}

void perf_view_follow(struct perf_view *view, const struct perf_record *record)
{
	struct mapped_region mapping;
	struct task task;
	if (record->type == PERF_RECORD_FORK && perf_parse_task(record, &task) && task.pid != task.parent_pid)
		follow_fork(view, &task);
	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    !perf_parse_mapping(record, &mapping))
		return;
	struct range_map *mappings = int_map_get_pointer(&view->processes, (uint32_t)mapping.pid);
	if (mappings)
		cover(view, mappings,
		      (struct range){mapping.start, range_end(mapping.start, mapping.size), NULL});
}

static void put_stamp(struct buffer *out, struct sample_stamp stamp)
{
	const struct perf_sample *fields = stamp.fields;
	const struct {
		uint64_t flag, value;
	} words[] = {
		{PERF_SAMPLE_TIME, fields->time},           {PERF_SAMPLE_ID, fields->id},
		{PERF_SAMPLE_STREAM_ID, fields->stream_id}, {PERF_SAMPLE_CPU, (uint32_t)fields->cpu},
		{PERF_SAMPLE_IDENTIFIER, fields->id},
	};
	uint64_t type = stamp.event->sample_id_all ? stamp.event->sample_type : 0;
	if (type & PERF_SAMPLE_TID) {
		buffer_put_u32(out, fields->pid);
		buffer_put_u32(out, fields->tid);
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (type & words[i].flag)
			buffer_put_u64(out, words[i].value);
}

static void write_mapping(struct perf_view *view, struct sample_stamp stamp, struct range range,
                          uint64_t file_offset, const char *path)
{
	struct buffer *out = &view->scratch;
	out->size = 0;
	size_t start = perf_record_begin(out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
	buffer_put_u32(out, stamp.fields->pid);
	buffer_put_u32(out, stamp.fields->tid);
	buffer_put_u64(out, range.start);
	buffer_put_u64(out, range.end - range.start);
	buffer_put_u64(out, file_offset);
	buffer_put_zeros(out, 3 * sizeof(uint64_t)); /* device, inode and generation */
	buffer_put_u32(out, PROT_READ | PROT_EXEC);
	buffer_put_u32(out, MAP_PRIVATE);
	buffer_put_string(out, path);
	buffer_align(out, sizeof(uint64_t));
	put_stamp(out, stamp);
	perf_record_end(out, start);
	if (out->failed)
		alloc_fail();
	perf_writer_add(view->writer, out->data, out->size);
	cover(view, mappings_of(view, stamp.fields->pid), range);
}

bool perf_view_show(struct perf_view *view, struct sample_stamp stamp, uint64_t address,
                    struct shard_mapping mapping)
{
	/* Equal tokens mean the same file at the same distance, whichever part of it each mapping covers. */
	void *token = (void *)(uintptr_t)(((mapping.start - mapping.file_offset) * 0x9e3779b97f4a7c15 +
	                                   2ULL * mapping.shard) |
	                                  1);
	uint64_t key =
		(uintptr_t)token ^ (address + ((uint64_t)stamp.fields->pid << 48)) * 0xc2b2ae3d27d4eb4f;
	view->recent = view->recent ?: xcalloc(RECENT_ADDRESSES, sizeof(*view->recent));
	struct recent_address *recent = &view->recent[hash_word(key) % RECENT_ADDRESSES];
	if (recent->key == key && recent->changes == view->changes)
		return false;
	const struct range *shown = range_map_find(mappings_of(view, stamp.fields->pid), address);
	if (shown && shown->owner == token) {
		*recent = (struct recent_address){key, view->changes};
		return false;
	}
	AUTO_FREE char *path = shard_folder_file(view->folder, mapping.shard);
	write_mapping(view, stamp,
	              (struct range){mapping.start, range_end(mapping.start, mapping.size), token},
	              mapping.file_offset, path);
	return true;
}

void perf_view_hide(struct perf_view *view, struct sample_stamp stamp, uint64_t address)
{
	const struct range *shown = range_map_find(mappings_of(view, stamp.fields->pid), address);
	if (shown && shown->owner)
		write_mapping(view, stamp, (struct range){address, address + 1, NULL}, address, "//anon");
}

void perf_view_free(struct perf_view *view)
{
	int_map_free_pointers(&view->processes, free_mappings);
	buffer_free(&view->scratch);
	free(view->recent);
}
