#include "convert/record/store/recording.h"

#include "common/base/clock.h"

#include "convert/read/jit/journal_end.h"
#include "convert/read/mapping_names.h"
#include "convert/read/proc.h"
#include "convert/record/store/kernel_names.h"
#include "convert/record/store/made_records.h"

#define SCRATCH_FOLDER "agents"

/* A recorder that is killed loses a round, and what waits to be unwound. */
#define ROUND_TIME (250 * MILLISECOND)

/* After so long without a new thread or program, the rings may wake us when they fill. Waking is a third of
 * our cost. */
#define TIME_TO_CALM SECOND

enum { CALM_TICK_MS = 100, USUAL_TICK_MS = 50, SHORT_TICK_MS = 10, FIRST_EVENT = 1 };

static void write_record(struct recording *recording)
{
	if (recording->record.failed)
		alloc_fail();
	sample_store_add(recording->store, recording->record.data, recording->record.size);
	recording->record.size = 0;
}

struct error *recording_open(struct recording *recording, struct folder *folder,
                             const struct recorded_events *events, struct recording_options options,
                             struct warnings *warnings)
{
	struct folder *agents_folder = options.keeps_stacks ? folder : &recording->scratch;
	*recording = (struct recording){folder,
	                                warnings,
	                                agents_folder,
	                                .scratch.fd = -1,
	                                .binaries = {folder, warnings},
	                                .maps = {folder, warnings, agents_folder},
	                                .watch = {folder, warnings, agents_folder},
	                                .thread_ids.kept_time = options.kept_time};
	struct error *error = options.keeps_stacks
	                              ? NULL
	                              : folder_create_inner(&recording->scratch, folder, SCRATCH_FOLDER);
	data_file_init(&recording->data, events, options.command_line, options.keeps_stacks);
	recording->store = sample_store_open(&recording->data, folder, agents_folder, options.kept_time);
	struct mapped_region kernel;
	bool samples_kernel = false;
	vector_each (event, events)
		samples_kernel |= !event->attr.exclude_kernel;
	if (samples_kernel && kernel_mapping(&kernel)) {
		put_mapping_record(&recording->record, &kernel, PERF_RECORD_MISC_KERNEL, 0);
		write_record(recording);
	}
	return error ?: recording_check(recording);
}

struct perf_record recording_identify(const struct recording *recording,
                                      const struct perf_event_header *bytes)
{
	return data_file_identify(&recording->data, bytes);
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
	sample_store_take_sample(recording->store, sample);
	recording->samples += fields.period != 0;
	recording->weight += event_id == FIRST_EVENT ? fields.period : 0;
}

static void add_as_it_is(struct recording *recording, const struct perf_record *record)
{
	buffer_put(&recording->record, record->bytes, record->size);
	if (!recording->record.failed)
		set_record_event(&recording->record, ANY_EVENT);
	write_record(recording);
}

/* A JIT that keeps its code write-protected makes the same mapping again with each mprotect. */
static bool is_repetition(struct recording *recording, const struct mapped_region *mapping)
{
	if (!is_anonymous(mapping->path) || mapping->shared) {
		int_map_free(&recording->anonymous_mappings);
		return false;
	}
	uint64_t key = hash_word(mapping->start) ^ (uint32_t)mapping->pid;
	if (int_map_get(&recording->anonymous_mappings, key) >= mapping->size)
		return true;
	int_map_set(&recording->anonymous_mappings, key, mapping->size);
	return false;
}

void recording_add(struct recording *recording, const struct perf_record *record)
{
	struct mapped_region mapping;
	struct task task;
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM)
		recording->latest_change = record->time;
	if (record->type != PERF_RECORD_MMAP2 || !perf_parse_mapping(record, &mapping))
		add_as_it_is(recording, record);
	else if (!is_repetition(recording, &mapping))
		recording_add_mapping(recording, &mapping, record->time);
	if (record->type == PERF_RECORD_FORK && perf_parse_task(record, &task)) {
		jit_watch_note_fork(&recording->watch, task.parent_pid, task.pid);
		int_map_free(&recording->anonymous_mappings);
	}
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

void recording_add_marker(struct recording *recording, int32_t pid, const char *name, uint64_t time)
{
	put_marker_record(&recording->record, pid, recording->folder->path, name, time);
	write_record(recording);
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

static void end_part(struct recording *recording)
{
	kernel_keep_names(&recording->kernel_addresses, recording->folder->held_path);
	binary_cache_forget(&recording->binaries);
	thread_ids_expire(&recording->thread_ids, recording->folder);
}

int recording_tick(struct recording *recording)
{
	uint64_t now = clock_now();
	jit_watch_update(&recording->watch);
	if (now >= recording->next_round || sample_store_is_behind(recording->store)) {
		if (sample_store_end_round(recording->store,
		                           !recording->binaries.jobs.count && !recording->maps.is_behind))
			end_part(recording);
		recording->next_round = now + ROUND_TIME;
	}
	bool is_urgent = sample_store_end_pass(recording->store) || recording->watch.has_maps;
	if (source_map_cache_work(&recording->maps) || binary_cache_work(&recording->binaries) ||
	    sample_store_is_behind(recording->store))
		return 0;
	bool is_calm = recording->latest_change && now > recording->latest_change + TIME_TO_CALM;
	return is_urgent ? SHORT_TICK_MS : is_calm ? CALM_TICK_MS : USUAL_TICK_MS;
}

struct error *recording_check(const struct recording *recording)
{
	int failure = recording->data.failure;
	return failure ? error_new(recording->folder->path, "cannot write: %s", strerror(failure)) : NULL;
}

void recording_finish(struct recording *recording, enum run_extent extent)
{
	jit_watch_finish(&recording->watch);
	while (source_map_cache_work(&recording->maps) || binary_cache_work(&recording->binaries))
		continue;
	journals_warn_of_ends(recording->agents_folder->held_path, recording->warnings);
	sample_store_finish(recording->store, extent);
	if (recording->scratch.is_new)
		folder_discard(&recording->scratch);
	kernel_keep_names(&recording->kernel_addresses, recording->folder->held_path);
}

void recording_close(struct recording *recording)
{
	if (!recording->folder)
		return;
	jit_watch_finish(&recording->watch);
	binary_cache_free(&recording->binaries);
	source_map_cache_free(&recording->maps);
	sample_store_close(recording->store);
	folder_close(&recording->scratch);
	data_file_close(&recording->data);
	int_map_free(&recording->kernel_addresses);
	int_map_free(&recording->anonymous_mappings);
	thread_ids_free(&recording->thread_ids);
	buffer_free(&recording->record);
}
