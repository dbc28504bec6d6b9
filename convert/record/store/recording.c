#include "convert/record/store/recording.h"

#include <errno.h>

#include "common/base/clock.h"

#include "convert/read/jit/journal_end.h"
#include "convert/read/proc.h"
#include "convert/record/store/kernel_names.h"
#include "convert/record/store/made_records.h"

/* A recorder that is killed loses at most a round. */
#define ROUND_TIME (250 * MILLISECOND)

enum { USUAL_TICK_MS = 50, MAP_TICK_MS = 10 };

static void write_record(struct recording *recording)
{
	if (recording->record.failed)
		alloc_fail();
	data_file_add(&recording->data, recording->record.data, recording->record.size);
	recording->record.size = 0;
}

struct error *recording_open(struct recording *recording, struct folder *folder,
                             const struct recorded_events *events, char *const *command_line,
                             struct warnings *warnings)
{
	*recording = (struct recording){folder, warnings, .binaries = {folder, warnings},
	                                .maps = {folder, warnings}, .watch = {folder, warnings}};
	int fd = folder_create_file(folder, "perf.data");
	int cause = errno;
	data_file_start(&recording->data, fd, events, command_line);
	if (fd < 0)
		recording->data.failure = cause;
	struct mapped_region kernel;
	bool samples_kernel = false;
	vector_each (event, events)
		samples_kernel |= !event->attr.exclude_kernel;
	if (samples_kernel && kernel_mapping(&kernel)) {
		put_mapping_record(&recording->record, &kernel, PERF_RECORD_MISC_KERNEL, 0);
		write_record(recording);
	}
	return recording_check(recording);
}

struct perf_record recording_identify(const struct recording *recording,
                                      const struct perf_event_header *bytes)
{
	struct perf_record record = {bytes->type, bytes->misc, (const uint8_t *)bytes, bytes->size};
	perf_record_identify(&record, &recording->data.header);
	return record;
}

void recording_add_sample(struct recording *recording, uint64_t event_id, struct buffer *sample)
{
	struct perf_sample fields;
	if (sample->failed)
		alloc_fail();
	set_record_event(sample, event_id);
	struct perf_record record = recording_identify(recording, (const void *)sample->data);
	perf_parse_sample(&record, &fields);
	thread_ids_note(&recording->thread_ids, recording->folder, fields.pid, fields.tid);
	kernel_note_addresses(&recording->kernel_addresses, fields.callchain);
	data_file_add(&recording->data, sample->data, sample->size);
	sample->size = 0;
	recording->samples++;
	recording->weight += fields.period;
}

static void add_as_it_is(struct recording *recording, const struct perf_record *record)
{
	buffer_put(&recording->record, record->bytes, record->size);
	if (!recording->record.failed)
		set_record_event(&recording->record, ANY_EVENT);
	write_record(recording);
}

void recording_add(struct recording *recording, const struct perf_record *record)
{
	struct mapped_region mapping;
	struct task task;
	if (record->type == PERF_RECORD_MMAP2 && perf_parse_mapping(record, &mapping))
		recording_add_mapping(recording, &mapping, record->time);
	else
		add_as_it_is(recording, record);
	if (record->type == PERF_RECORD_FORK && perf_parse_task(record, &task))
		jit_watch_note_fork(&recording->watch, task.parent_pid, task.pid);
}

void recording_add_mapping(struct recording *recording, const struct mapped_region *mapping, uint64_t time)
{
	struct kept_file file = binary_cache_add(&recording->binaries, mapping);
	struct mapped_region code = *mapping;
	code.build_id = file.build_id;
	jit_watch_note_mapping(&recording->watch, mapping);
	/* Stock perf unwinds through a file only if it sees the mappings of its data too. */
	if (file.image_size) {
		struct mapped_region image = code;
		image.start -= mapping->file_offset + file.padding;
		image.size = file.image_size;
		image.file_offset = 0;
		image.executable = false;
		put_mapping_record(&recording->record, &image, PERF_RECORD_MISC_USER, time);
	}
	put_mapping_record(&recording->record, &code, PERF_RECORD_MISC_USER, time);
	write_record(recording);
}

void recording_add_name(struct recording *recording, const struct task *task, bool is_exec, uint64_t time)
{
	put_name_record(&recording->record, task, is_exec, time);
	write_record(recording);
}

void recording_add_fork(struct recording *recording, int32_t parent, int32_t child, uint64_t time)
{
	put_fork_record(&recording->record, parent, child, time);
	write_record(recording);
}

/* The marker is mapped at address 1, where it cannot overlap real code. */
void recording_add_marker(struct recording *recording, int32_t pid, const char *name, uint64_t time)
{
	AUTO_FREE char *path = xformat("%s/%s", recording->folder->path, name);
	put_mapping_record(
		&recording->record,
		&(struct mapped_region){.pid = pid, .start = 1, .size = 1, .executable = true, .path = path},
		PERF_RECORD_MISC_USER, time);
	write_record(recording);
	int_map_set(&recording->watch.served, pid, 1);
	source_map_cache_follow(&recording->maps, pid, name);
}

void recording_add_loss(struct recording *recording, uint64_t count)
{
	put_loss_record(&recording->record, count, clock_now());
	write_record(recording);
	recording->lost += count;
}

void recording_add_process(struct recording *recording, int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(pid);
	struct proc_status status;
	vector_each (tid, &threads)
		if (proc_read_status(*tid, &status))
			recording_add_name(recording, &(struct task){pid, *tid, .name = status.name}, false,
			                   0);
	vector_each (mapping, &mappings)
		if (mapping->executable)
			recording_add_mapping(recording, mapping, 0);
}

int recording_tick(struct recording *recording)
{
	uint64_t now = clock_now();
	jit_watch_update(&recording->watch);
	if (now >= recording->next_round) {
		data_file_end_round(&recording->data);
		recording->next_round = now + ROUND_TIME;
	}
	if (source_map_cache_work(&recording->maps) || binary_cache_work(&recording->binaries))
		return 0;
	return recording->watch.has_maps ? MAP_TICK_MS : USUAL_TICK_MS;
}

struct error *recording_check(const struct recording *recording)
{
	int failure = recording->data.failure;
	return failure ? error_new(recording->folder->path, "cannot write: %s", strerror(failure)) : NULL;
}

void recording_finish(struct recording *recording, enum run_extent extent)
{
	data_file_finish(&recording->data, extent);
	jit_watch_finish(&recording->watch);
	journals_warn_of_ends(recording->folder->held_path, recording->warnings);
	kernel_keep_names(&recording->kernel_addresses, recording->folder->held_path);
	while (source_map_cache_work(&recording->maps) || binary_cache_work(&recording->binaries))
		continue;
}

void recording_close(struct recording *recording)
{
	if (!recording->folder)
		return;
	jit_watch_finish(&recording->watch);
	binary_cache_free(&recording->binaries);
	source_map_cache_free(&recording->maps);
	data_file_close(&recording->data);
	int_map_free(&recording->kernel_addresses);
	thread_ids_free(&recording->thread_ids);
	buffer_free(&recording->record);
}
