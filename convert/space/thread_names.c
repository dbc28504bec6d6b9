#include "convert/space/thread_names.h"

#include "common/base/text.h"

void thread_names_set(struct thread_names *names, int32_t tid, const char *name)
{
	int_map_set(&names->by_kernel, (uint32_t)tid, intern_string(&names->texts, name));
}

static uint32_t kernels_name(const struct thread_names *names, int32_t pid, int32_t tid)
{
	return int_map_get(&names->by_kernel, (uint32_t)tid) ?: int_map_get(&names->by_kernel, (uint32_t)pid);
}

void thread_names_note_birth(struct thread_names *names, const struct task *task, uint64_t time)
{
	uint32_t name = kernels_name(names, task->parent_pid, task->parent_tid);
	int_map_set(&names->by_kernel, (uint32_t)task->tid, name);
	int_map_set(&names->inherited, (uint32_t)task->tid, name);
	int_map_set(&names->births, (uint32_t)task->tid, time);
}

void thread_names_forget(struct thread_names *names, int32_t tid)
{
	int_map_set(&names->by_kernel, (uint32_t)tid, 0);
	int_map_set(&names->inherited, (uint32_t)tid, 0);
	int_map_set(&names->births, (uint32_t)tid, 0);
}

static void keep_texts(struct int_map *threads, const struct intern_table *texts, struct intern_table *kept)
{
	for (struct int_map_entry *thread = threads->entries; thread < threads->entries + threads->capacity;
	     thread++)
		thread->value = intern_string(kept, intern_text(texts, thread->value));
}

void thread_names_forget_past(struct thread_names *names)
{
	struct intern_table kept = {0};
	keep_texts(&names->by_kernel, &names->texts, &kept);
	keep_texts(&names->inherited, &names->texts, &kept);
	intern_free(&names->texts);
	names->texts = kept;
	int_map_free(&names->own_ids);
	names->has_read_own_ids = false;
}

static void read_own_ids(struct thread_names *names, const char *folder)
{
	AUTO_FREE char *path = xformat("%s/" THREAD_IDS_FILE, folder);
	AUTO_FREE char *text = read_whole_file(path, NULL);
	char *at = text;
	for (uint64_t tid; at && (tid = strtoull(at, &at, 10));)
		int_map_set(&names->own_ids, tid, strtoull(at, &at, 10));
	names->has_read_own_ids = true;
}

/* The id by which the journal knows a thread; 0 if that is not known. */
static int32_t own_id(struct thread_names *names, const struct process *process,
                      const struct journal *journal, int32_t tid)
{
	int32_t own_pid = (int32_t)journal->framed.pid;
	if (own_pid == process->pid)
		return tid;
	if (!names->has_read_own_ids && process->files->origin->folder)
		read_own_ids(names, process->files->origin->folder);
	return tid == process->pid ? own_pid : (int32_t)int_map_get(&names->own_ids, (uint32_t)tid);
}

/* True if the program itself has given the kernel a name for a thread that the runtime merely describes. */
static bool is_named_by_program(const struct thread_names *names, const struct process *process,
                                const struct runtime *runtime, int32_t tid)
{
	uint32_t name = kernels_name(names, process->pid, tid);
	return runtime->is_default_thread_name && name != int_map_get(&names->inherited, (uint32_t)tid) &&
	       (tid == process->pid || name != kernels_name(names, process->pid, process->pid)) &&
	       !runtime->is_default_thread_name(intern_text(&names->texts, name));
}

const char *thread_names_get(struct thread_names *names, const struct process *process, int32_t tid)
{
	uint32_t name = kernels_name(names, process->pid, tid);
	struct thread_query query = {.born = int_map_get(&names->births, (uint32_t)tid),
	                             .short_name = intern_text(&names->texts, name)};
	vector_each (feed, &process->feeds) {
		const struct journal *journal = feed->source->journal;
		/* A forked child's threads are not in its parent's journal. */
		if (!journal || !journal->threads.count || feed->only_pid)
			continue;
		query.tid = own_id(names, process, journal, tid);
		query.time = process_source_time(process, feed->source);
		const char *whole = thread_index_find(&journal->threads, query);
		if (text_after(whole, query.short_name) ||
		    !is_named_by_program(names, process, runtime_table[feed->source->runtime], tid))
			name = intern_string(&names->texts, whole) ?: name;
	}
	return intern_text(&names->texts, name);
}

const struct label_switch *thread_names_find_labels(struct thread_names *names, const struct process *process,
                                                    struct label_query query, struct code_source **source)
{
	const struct label_switch *latest = NULL;
	int32_t tid = query.tid;
	vector_each (feed, &process->feeds) {
		const struct journal *journal = feed->source->journal;
		if (!journal || !(journal->labels.threads.count || journal->labels.samples.count) ||
		    feed->only_pid || query.time >= feed->source->end.time)
			continue;
		query.tid = own_id(names, process, journal, tid);
		const struct label_switch *change = label_index_find(&journal->labels, query);
		if (change && change->time >= int_map_get(&names->births, (uint32_t)tid)) {
			latest = change;
			*source = feed->source;
		}
	}
	return latest;
}

void thread_names_free(struct thread_names *names)
{
	intern_free(&names->texts);
	int_map_free(&names->by_kernel);
	int_map_free(&names->inherited);
	int_map_free(&names->births);
	int_map_free(&names->own_ids);
}
