#include "convert/space/process.h"

#include "common/base/text.h"
#include "convert/space/vm/vm_reader.h"

struct process *process_new(int32_t pid, uint64_t time, struct jit_files *files, struct place_cache *cache)
{
	struct process *process = xcalloc(1, sizeof(*process));
	*process = (struct process){.pid = pid, .born = time, .time = time, .files = files, .cache = cache};
	process_note_change(process, false);
	return process;
}

void process_free(struct process *process)
{
	if (!process)
		return;
	vector_each (marker, &process->markers)
		free(marker->path);
	vector_free(&process->markers);
	vector_free(&process->feeds);
	vector_free(&process->maps);
	range_map_free(&process->mappings);
	range_map_free(&process->live_code);
	path_list_free(&process->looked);
	free(process);
}

static void warn_of_end(struct process *process, const struct code_feed *ended)
{
	vector_each (feed, &process->feeds)
		if (feed > ended && feed->source->journal &&
		    feed->source->dump->framed.time < ended->source->end.time + FEED_RESTART_TIME)
			return;
	process->files->advice = journal_end_advice(&ended->source->end);
	journal_end_warn(&ended->source->end, process->pid, process->files->origin->warnings);
}

/* True if a new load may have changed what is at an address without removing any code. */
static bool loads_may_overlap(const struct process *process)
{
	for (enum runtime_id id = 0; process->runtimes >> id; id++)
		if (process_has_runtime(process, id) && runtime_table[id]->loads_overlap)
			return true;
	return false;
}

static void play_feeds(struct process *process)
{
	size_t removals = process->live_code.removals;
	bool has_new_stage = false;
	process->next_change = UINT64_MAX;
	vector_each (feed, &process->feeds) {
		enum feed_stage stage = feed->stage;
		code_feed_advance(feed, process->time, &process->live_code);
		has_new_stage |= feed->stage != stage;
		if (feed->stage != stage && feed->stage == FEED_HAS_LOST_RECORDS)
			process->files->advice =
				"get the whole of the jitdump, which stops early: let its process exit, or have it write a perf map too";
		if (feed->stage != stage && feed->stage == FEED_LONG_ENDED)
			warn_of_end(process, feed);
		uint64_t due = code_feed_next_time(feed);
		process->next_change = MIN(process->next_change, due);
	}
	process_note_change(process, process->live_code.removals == removals && !has_new_stage &&
	                                     !loads_may_overlap(process));
}

/* Without a journal, only the modules that a process has mapped can show whose names a source holds. */
static void assign_plain_sources(struct process *process)
{
	for (enum runtime_id id = 0; process->runtimes >> id; id++) {
		if (!process_has_runtime(process, id) || !runtime_table[id]->owns_plain_sources)
			continue;
		vector_each (feed, &process->feeds)
			if (feed->source->runtime == RUNTIME_JIT)
				feed->source->runtime = id;
		vector_each (map, &process->maps)
			(*map)->runtime = id;
	}
}

static void adopt(struct process *process, struct code_source *source, uint64_t marked)
{
	if (!source)
		return;
	vector_each (feed, &process->feeds) {
		if (feed->source != source)
			continue;
		/* It was found by its name before its marker came, and the marker's time may set its
		 * clock. */
		struct code_feed timed =
			code_feed_start(source, process->files->origin, process->born, marked);
		if (marked && !timed.exact && !feed->shift)
			*feed = timed;
		play_feeds(process);
		return;
	}

	if (source->ops->has_only_names) {
		vector_push(&process->maps, source);
		*vector_last(&process->maps) = process->maps.items[0];
		process->maps.items[0] = source;
	}
	if (source->timeline) {
		vector_push(&process->feeds,
		            code_feed_start(source, process->files->origin, process->born, marked));
	}
	assign_plain_sources(process);
	play_feeds(process);
}

static void open_marked_dumps(struct process *process)
{
	vector_each (marker, &process->markers) {
		CLEANUP(path_list_free) struct path_list looked = {0};
		struct code_source *source = jit_files_marked_dump(process->files, process->pid, marker->path,
		                                                   process->time, &looked);
		adopt(process, source, marker->time);
		if (!source) {
			AUTO_FREE char *places = path_list_join(&looked);
			warnings_add(
				process->files->origin->warnings,
				"found no readable jitdump of process %d; looked for %s; --jit-dir names the folder that has it",
				process->pid, places);
			process->gave_up = true;
		}
		free(marker->path);
	}
	process->markers.count = 0;
}

static bool describes_code(const struct code_feed *feed)
{
	return !runtime_table[feed->source->runtime]->generates_no_code;
}

static bool has_source_of_code(const struct process *process)
{
	vector_each (feed, &process->feeds)
		if (describes_code(feed))
			return true;
	return process->maps.count;
}

static bool has_own_dump(const struct process *process, bool with_journal)
{
	vector_each (feed, &process->feeds)
		if (!feed->only_pid && feed->source->dump && describes_code(feed) &&
		    (feed->source->journal || !with_journal))
			return true;
	return false;
}

void process_search_for_sources(struct process *process)
{
	if (process->searched)
		return;
	process->searched = true;
	if (!has_own_dump(process, false))
		adopt(process, jit_files_unmarked_dump(process->files, process->pid, &process->looked), 0);
	/* Our agents' maps only repeat their dumps. */
	if (!has_own_dump(process, true))
		adopt(process, jit_files_map(process->files, process->pid, &process->looked), 0);
}

void process_advance(struct process *process, uint64_t time)
{
	process->time = MAX(process->time, time);
	if (process->markers.count)
		open_marked_dumps(process);
	if (process->time >= process->next_change)
		play_feeds(process);
}

void process_catch_up(struct process *process)
{
	/* A JIT may begin its files at any time. */
	process->searched &= has_source_of_code(process);
	vector_each (map, &process->maps) {
		(*map)->is_in_use = true;
		if ((*map)->has_grown)
			process_note_change(process, false);
	}
	vector_each (feed, &process->feeds) {
		feed->source->is_in_use = true;
		if (!feed->source->has_grown)
			continue;
		code_feed_choose_clock(feed, process->files->origin, process->born);
		process->next_change = 0;
		process_note_change(process, false);
	}
}

struct process *process_fork(struct process *parent, int32_t pid, uint64_t time)
{
	struct process *child = process_new(pid, time, parent->files, parent->cache);
	process_advance(parent, time);
	if (parent->has_jit_memory)
		process_search_for_sources(parent);
	child->has_jit_memory = parent->has_jit_memory;
	child->runtimes = parent->runtimes;
	range_map_copy(&child->mappings, &parent->mappings);
	range_map_copy(&child->live_code, &parent->live_code);
	vector_each (feed, &parent->feeds)
		vector_push(&child->feeds, code_feed_fork(feed, pid));
	vector_each (map, &parent->maps)
		vector_push(&child->maps, *map);
	return child;
}

void process_map(struct process *process, struct mapping *mapping, uint64_t size)
{
	range_map_overlay(&process->mappings,
	                  (struct range){mapping->start, range_end(mapping->start, size), mapping});
	process->has_jit_memory |= mapping->may_hold_jit_code;
	enum runtime_id runtime = mapping->module ? runtime_of_module(mapping->module->name) : RUNTIME_NATIVE;
	if (runtime != RUNTIME_NATIVE)
		process_set_has_runtime(process, runtime, true);
	assign_plain_sources(process);
	process_note_change(process, false);
}

void process_note_marker(struct process *process, const char *path, uint64_t time)
{
	vector_push(&process->markers, (struct marker){xstrdup(path), time});
}

const struct code_feed *process_find_feed(const struct process *process, const struct code_source *source)
{
	vector_each (feed, &process->feeds)
		if (feed->source == source)
			return feed;
	return NULL;
}

uint64_t process_source_time(const struct process *process, const struct code_source *source)
{
	const struct code_feed *feed = process_find_feed(process, source);
	return process->time - (feed ? feed->shift : 0);
}

enum runtime_id process_runtime(const struct process *process)
{
	if (process->vm)
		return process->vm->source.runtime;
	return process->feeds.count ? process->feeds.items->source->runtime : RUNTIME_NATIVE;
}

void process_note_unknown_code(struct process *process)
{
	vector_each (feed, &process->feeds) {
		const struct framed_file *dump = feed->source->dump ? &feed->source->dump->framed : NULL;
		if (dump && dump->is_cut && feed->source->lost_from == UINT64_MAX &&
		    code_feed_time(feed, dump->lost_from) <= process->time) {
			feed->source->lost_from = dump->lost_from;
			play_feeds(process);
		}
	}
}

bool process_look_further(struct process *process, uint64_t address)
{
	if (process->gave_up || process->files->may_grow || has_source_of_code(process))
		return false;
	process->gave_up = true;
	struct warnings *warnings = process->files->origin->warnings;
	struct code_source *stray = jit_files_stray(process->files, address);
	if (stray) {
		warnings_add(
			warnings,
			"%s: taken for process %d's, by its addresses; the process seems to have run in a pid namespace",
			stray->path, process->pid);
		adopt(process, stray, 0);
		return true;
	}
	AUTO_FREE char *places = path_list_join(&process->looked);
	warnings_add(warnings, "process %d ran generated code, but has no jitdump or perf map; looked for %s",
	             process->pid, places);
	return false;
}
