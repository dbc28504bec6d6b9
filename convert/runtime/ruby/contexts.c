/* Ruby's execution contexts in a snapshot, one for each thread and fiber, and the stacks in them. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/vm/cruby/cruby_frames.h"
#include "common/vm/cruby/cruby_threads.h"
#include "convert/read/mapping_names.h"
#include "convert/runtime/ruby/hooks.h"
#include "convert/space/vm/vm_file.h"

enum {
	WORDS_PER_READ = 1 << 15,
	LARGEST_GUARD = 1 << 16,
	MOST_FRAMES = 1 << 20,
	LARGEST_HELD_STACK = 8 << 20
};

static const char *const type_names[CRUBY_FRAME_TYPE_COUNT] = {
	[CRUBY_TOP] = "top",          [CRUBY_METHOD] = "method", [CRUBY_BLOCK] = "block",
	[CRUBY_CLASS_BODY] = "class", [CRUBY_RESCUE] = "rescue", [CRUBY_ENSURE] = "ensure",
	[CRUBY_EVAL] = "eval",        [CRUBY_MAIN] = "top",      [CRUBY_C_FUNCTION] = "C function",
};

/* In a process that runs on, most of a stack was in the last one too, and reading a frame's function and line
 * takes several system calls. So they are kept for a moment, but not for code that is run once and then
 * freed. */
#define FRAME_LIFE (100 * MILLISECOND)
enum { RECENT_FRAME_SLOTS = 1 << 12 };

struct recent_frame {
	uint64_t key, time;
	struct side_frame frame;
};

struct ruby_contexts {
	struct side_reader reader;
	struct snapshot_memory *memory; /* NULL if this Ruby's layout is not known; nothing is then found */
	struct cruby vm;
	uint64_t slot;          /* how far below the thread pointer a thread's context is kept */
	uint64_t initial_stack; /* see cruby_put_process_title */
	struct side_contexts found;
	bool searched;
	bool knows_gvl;
	uint64_t collection_test;    /* the address of rb_during_gc */
	uint64_t collecting_context; /* of those that are held, or 0 */
	struct intern_table function_keys;
	VECTOR(struct method *) functions; /* by the key's id */
	struct recent_frame recent[RECENT_FRAME_SLOTS];
};

static struct ruby_contexts *contexts_of(struct side_reader *reader)
{
	return (struct ruby_contexts *)reader;
}

/* The stacks of threads and fibers are large, mostly untouched, and lie above a guard page. */
static bool may_be_heap(const struct snapshot *snapshot, const struct mapped_region *mapping)
{
	const struct mapped_region *below = snapshot_mapping(snapshot, mapping->start - 1);
	return mapping->writable && !mapping->shared && is_anonymous(mapping->path) &&
	       !(below && !below->writable && below->size <= LARGEST_GUARD && is_anonymous(below->path));
}

/* A false one may point at untouched memory. */
static bool is_context(const struct ruby_contexts *ruby, uint64_t address, const uint64_t *head)
{
	return cruby_may_be_context(&ruby->vm, head) &&
	       !snapshot_is_untouched(ruby->memory->snapshot, cruby_outermost_frame(&ruby->vm, head),
	                              ruby->vm.version->frame_size) &&
	       cruby_is_context(&ruby->vm, address);
}

/* Reads keep to their own pages: in a live process, reading an untouched page makes it look used. The words
 * that a context may start in at the end of one read are carried over to the next. */
static void search_mapping(struct ruby_contexts *ruby, const struct mapped_region *mapping, uint64_t *words)
{
	const struct snapshot *snapshot = ruby->memory->snapshot;
	size_t carried = 0;
	for (uint64_t done = 0, size; done < mapping->size; done += size) {
		uint64_t at = mapping->start + done;
		size = MIN(mapping->size - done, WORDS_PER_READ * sizeof(*words));
		if (snapshot_is_untouched(snapshot, at, size)) {
			carried = 0;
			continue;
		}
		if (snapshot_read(snapshot, at, words + carried, size) != STORED_READ)
			return;
		size_t count = carried + size / sizeof(*words), i = 0;
		for (at -= carried * sizeof(*words); i + CRUBY_CONTEXT_HEAD_WORDS <= count;
		     i++, at += sizeof(*words))
			if (is_context(ruby, at, words + i))
				vector_push(&ruby->found, at);
		carried = count - i;
		memmove(words, words + i, carried * sizeof(*words));
	}
}

/* Nothing lists parked fibers, so this searches the heap for what has the shape of a context. */
static const struct side_contexts *list_contexts(struct side_reader *reader)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	if (!ruby->memory || ruby->searched)
		return &ruby->found;
	ruby->searched = true;
	AUTO_FREE uint64_t *words = xcalloc(WORDS_PER_READ + CRUBY_CONTEXT_HEAD_WORDS, sizeof(*words));
	vector_each (mapping, &ruby->memory->snapshot->mappings)
		if (may_be_heap(ruby->memory->snapshot, mapping))
			search_mapping(ruby, mapping, words);
	return &ruby->found;
}

static struct context_identity identify(struct side_reader *reader, uint64_t context)
{
	const struct cruby *vm = &contexts_of(reader)->vm;
	return (struct context_identity){cruby_frames_of(vm, context).end, cruby_context_thread(vm, context)};
}

static uint64_t context_of(struct side_reader *reader, const struct stopped_thread *thread)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	uint64_t pointer = thread->thread_pointer;
	if (!ruby->memory || !pointer)
		return 0;
	ruby->slot = ruby->slot
	                     ?: cruby_find_context_slot(&ruby->vm, pointer,
	                                                ruby->memory->snapshot->architecture->tls_lies_above);
	uint64_t context = ruby->slot ? memory_word(ruby->vm.memory, pointer - ruby->slot) : 0;
	return cruby_is_context(&ruby->vm, context) ? context : 0;
}

static void hold_context(struct ruby_contexts *ruby, uint64_t context)
{
	snapshot_memory_hold(ruby->memory, context, CRUBY_CONTEXT_WORDS * sizeof(uint64_t));
	struct cruby_frames frames = cruby_frames_of(&ruby->vm, context);
	if (!frames.end)
		return;
	snapshot_memory_hold(ruby->memory, frames.next, MIN(frames.end - frames.next, LARGEST_HELD_STACK));
	snapshot_memory_hold(ruby->memory, frames.values,
	                     MIN(cruby_values_end(&frames) - frames.values, LARGEST_HELD_STACK));
}

/* The GVL's place is confirmed by the first thread that is found to hold it. */
static bool knows_gvl(struct ruby_contexts *ruby, uint64_t thread)
{
	ruby->knows_gvl = ruby->knows_gvl || cruby_confirm_gvl(&ruby->vm, thread);
	return ruby->knows_gvl;
}

static bool is_collecting(struct ruby_contexts *ruby, uint64_t context)
{
	uint64_t thread = cruby_context_thread(&ruby->vm, context);
	return knows_gvl(ruby, thread) && cruby_is_collector(&ruby->vm, thread) &&
	       ruby->memory->snapshot->architecture->read_flag(ruby->vm.memory, ruby->collection_test);
}

static bool waits_for_global_lock(struct side_reader *reader, uint64_t context)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	return cruby_waits_for_gvl(&ruby->vm, cruby_context_thread(&ruby->vm, context));
}

static void hold(struct side_reader *reader)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	if (!ruby->memory)
		return;
	ruby->collecting_context = 0;
	vector_each (thread, &ruby->memory->snapshot->threads) {
		uint64_t context = context_of(reader, thread);
		hold_context(ruby, context);
		if (ruby->memory->runs_on && is_collecting(ruby, context))
			ruby->collecting_context = context;
		snapshot_memory_hold(ruby->memory, thread->thread_pointer - ruby->slot, sizeof(uint64_t));
	}
	vector_each (context, &ruby->found)
		hold_context(ruby, *context);
}

static const struct method *function_of(struct ruby_contexts *ruby, const struct cruby_frame *frame)
{
	uint64_t key = cruby_function_key(&ruby->vm, frame);
	uint32_t id = intern(&ruby->function_keys, &key, sizeof(key));
	struct method **function = vector_slot(&ruby->functions, id);
	if (!*function) {
		CLEANUP(buffer_free) struct buffer name = {0}, path = {0};
		cruby_put_frame_name(&ruby->vm, frame, &name);
		cruby_put_frame_path(&ruby->vm, frame, &path);
		*function = method_from_parts(id, &name, NULL, &path, NULL);
		(*function)->start_line = cruby_first_line(&ruby->vm, frame);
		(*function)->type = type_names[frame->type];
	}
	return *(*function)->name ? *function : NULL;
}

static bool read_frame(struct ruby_contexts *ruby, struct cruby_frames *frames, uint64_t now,
                       struct side_frame *read)
{
	uint64_t key = cruby_next_frame_key(frames), caller = frames->next + ruby->vm.version->frame_size;
	struct recent_frame *recent = &ruby->recent[key % RECENT_FRAME_SLOTS];
	if (recent->key == key && now - recent->time < FRAME_LIFE) {
		frames->next = caller;
		*read = recent->frame;
		return true;
	}
	struct cruby_frame frame;
	if (!cruby_frames_next(frames, &frame))
		return false;
	*read = (struct side_frame){function_of(ruby, &frame), cruby_current_line(&ruby->vm, &frame),
	                            cruby_frame_flags(&frame)};
	if (ruby->memory->runs_on && frames->next == caller && frame.type != CRUBY_EVAL)
		*recent = (struct recent_frame){key, now, *read};
	return true;
}

static void read_stack(struct side_reader *reader, uint64_t context, struct side_stack *stack)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	if (!ruby->memory)
		return;
	struct cruby_frames frames = cruby_frames_of(&ruby->vm, context);
	uint64_t now = clock_now();
	for (struct side_frame frame; stack->frames.count < MOST_FRAMES && frames.next < frames.end &&
	                              read_frame(ruby, &frames, now, &frame);)
		vector_push(&stack->frames, frame);
	stack->is_cut = frames.next < frames.end;
	stack->is_collecting = context && context == ruby->collecting_context;
}

static void describe_threads(struct side_reader *reader, struct thread_notes *notes)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	if (!ruby->memory)
		return;
	const struct snapshot *snapshot = ruby->memory->snapshot;
	vector_each (thread, &snapshot->threads) {
		CLEANUP(buffer_free) struct buffer name = {0};
		uint64_t context = context_of(reader, thread);
		if (context &&
		    !cruby_put_thread_name(&ruby->vm, cruby_context_thread(&ruby->vm, context), &name) &&
		    thread->tid == snapshot->pid)
			cruby_put_process_title(&ruby->vm, ruby->initial_stack, &name);
		thread_notes_set_name(notes, thread->tid, buffer_string(&name));
	}
}

static void close_reader(struct side_reader *reader)
{
	struct ruby_contexts *ruby = contexts_of(reader);
	vector_each (function, &ruby->functions)
		method_free(*function);
	vector_free(&ruby->functions);
	vector_free(&ruby->found);
	intern_free(&ruby->function_keys);
	free(ruby);
}

static const struct side_reader_ops ops = {context_of, list_contexts,    identify,     read_stack,
                                           hold,       describe_threads, close_reader, waits_for_global_lock};

/* glibc's loader keeps it. */
static uint64_t find_initial_stack(struct snapshot_memory *memory)
{
	static const char symbol[] = "__libc_stack_end";
	struct vm_file loader;
	return vm_file_find(&loader, memory, "ld-*", symbol)
	               ? memory_word(&memory->memory, vm_file_symbol(&loader, symbol))
	               : 0;
}

struct side_reader *ruby_contexts_open(struct snapshot_memory *memory, struct warnings *warnings)
{
	struct vm_file file;
	if (!vm_file_find(&file, memory, "libruby*", "ruby_api_version"))
		return NULL;
	struct ruby_contexts *ruby = xcalloc(1, sizeof(*ruby));
	struct cruby_anchors anchors = {vm_file_symbol(&file, "ruby_api_version"),
	                                vm_file_symbol(&file, "rb_cArray"), file.start, file.data_start,
	                                file.data_end};
	ruby->reader = (struct side_reader){&ops, RUNTIME_RUBY, vm_file_symbol(&file, "rb_iseq_eval_main")};
	ruby->collection_test = vm_file_symbol(&file, "rb_during_gc");
	ruby->initial_stack = find_initial_stack(memory);
	if (cruby_identify(&ruby->vm, &memory->memory, &anchors))
		ruby->memory = memory;
	else
		warnings_add(
			warnings,
			"%s: cannot confirm the layout of this Ruby, so its stacks have native frames alone",
			file.module->path);
	return &ruby->reader;
}
