/* Python's threads in a core or a live process, and their stacks. A context is a thread's state. */
#include "common/vm/cpython/cpython_code.h"
#include "common/vm/cpython/cpython_objects.h"
#include "common/vm/cpython/cpython_threads.h"
#include "convert/runtime/python/hooks.h"
#include "convert/space/vm/vm_file.h"

enum { MOST_FRAMES = 1 << 20, PLACE_SLOTS = 1 << 14, HINT_SLOTS = 1 << 10 };

struct known_place {
	uint64_t key;
	const struct method *function;
	uint32_t line;
};

/* A thread's stack, as it was while the process was stopped. */
struct held_stack {
	int32_t tid;
	uint64_t context;
	struct side_stack stack;
};

struct python_threads {
	struct side_reader reader;
	const struct snapshot
		*snapshot; /* NULL if this Python's layout is not known; nothing is then found */
	struct cpython vm;
	VECTOR(struct held_stack) held;
	struct buffer frames;
	struct intern_table function_keys;
	VECTOR(struct method *) functions; /* by the key's id */
	struct known_place places[PLACE_SLOTS];
	uint64_t hints[HINT_SLOTS]; /* see cpython_find_thread */
};

static struct python_threads *threads_of(struct side_reader *reader)
{
	return (struct python_threads *)reader;
}

static uint64_t find_context(struct python_threads *python, const struct stopped_thread *thread)
{
	uint64_t *hint = &python->hints[(uint32_t)thread->tid % HINT_SLOTS];
	struct cpython_thread_key key = {thread->thread_pointer, thread->tid};
	return *hint = python->snapshot ? cpython_find_thread(&python->vm, key, *hint) : 0;
}

static uint64_t context_of(struct side_reader *reader, const struct stopped_thread *thread)
{
	struct python_threads *python = threads_of(reader);
	vector_each (held, &python->held)
		if (held->tid == thread->tid)
			return held->context;
	return find_context(python, thread);
}

/* A suspended generator or coroutine is one frame, and no stack. */
static const struct side_contexts *list_contexts(struct side_reader *reader)
{
	static const struct side_contexts none;
	return &none;
}

static struct context_identity identify(struct side_reader *reader, uint64_t context)
{
	return (struct context_identity){.thread = context};
}

/* Functions go by their text, so that code which is compiled again and again takes no more memory. */
static const struct method *function_at(struct python_threads *python, const struct cpython_place *place)
{
	CLEANUP(buffer_free) struct buffer name = {0}, file = {0}, key = {0};
	cpython_put_string(&python->vm, place->name, &name);
	cpython_put_string(&python->vm, place->file, &file);
	if (!name.size)
		return NULL;
	buffer_put_string(&key, buffer_string(&name));
	buffer_put_string(&key, buffer_string(&file));
	buffer_put_u32(&key, place->first_line);
	uint32_t id = intern(&python->function_keys, key.data, key.size);
	struct method **function = vector_slot(&python->functions, id);
	if (!*function) {
		*function = method_from_parts(id, &name, NULL, &file, NULL);
		(*function)->start_line = place->first_line;
	}
	return *function;
}

static void add_frame(struct python_threads *python, const struct cpython_frame *frame,
                      struct side_stack *stack)
{
	struct cpython_place place;
	struct side_frame made = {.entry_address = frame->entry_address};
	enum cpython_place_kind kind = cpython_find_place(&python->vm, frame, &place);
	if (kind == CPYTHON_PLACE_SHIM)
		return;
	if (kind == CPYTHON_PLACE_FOUND) {
		struct known_place *known = &python->places[place.key % PLACE_SLOTS];
		if (known->key != place.key || !known->function)
			*known = (struct known_place){place.key, function_at(python, &place),
			                              cpython_line(&python->vm, &place)};
		made.method = known->function;
		made.line = known->line;
	}
	vector_push(&stack->frames, made);
}

static void read_now(struct python_threads *python, uint64_t context, struct side_stack *stack)
{
	if (!python->snapshot || !context)
		return;
	stack->is_cut = !cpython_read_frames(&python->vm, context, &python->frames, MOST_FRAMES);
	stack->is_collecting = cpython_is_collecting(&python->vm, context);
	for (size_t i = 0; i < BUFFER_COUNT(python->frames, struct cpython_frame); i++)
		add_frame(python, BUFFER_ITEMS(python->frames, struct cpython_frame) + i, stack);
}

static void read_stack(struct side_reader *reader, uint64_t context, struct side_stack *stack)
{
	struct python_threads *python = threads_of(reader);
	vector_each (held, &python->held) {
		if (held->context != context)
			continue;
		vector_each (frame, &held->stack.frames)
			vector_push(&stack->frames, *frame);
		stack->is_cut = held->stack.is_cut;
		stack->is_collecting = held->stack.is_collecting;
		return;
	}
	read_now(python, context, stack);
}

static void drop_held(struct python_threads *python)
{
	vector_each (held, &python->held)
		vector_free(&held->stack.frames);
	python->held.count = 0;
}

/* Code may be freed as soon as its frame returns, so the frames get their names now. */
static void hold(struct side_reader *reader)
{
	struct python_threads *python = threads_of(reader);
	drop_held(python);
	if (!python->snapshot)
		return;
	vector_each (thread, &python->snapshot->threads) {
		struct held_stack held = {thread->tid, find_context(python, thread)};
		read_now(python, held.context, &held.stack);
		vector_push(&python->held, held);
	}
}

static void describe_threads(struct side_reader *reader, struct thread_notes *notes)
{
	struct python_threads *python = threads_of(reader);
	if (!python->snapshot)
		return;
	vector_each (thread, &python->snapshot->threads) {
		CLEANUP(buffer_free) struct buffer name = {0};
		cpython_read_frames(&python->vm, find_context(python, thread), &python->frames, MOST_FRAMES);
		cpython_put_thread_name(&python->vm, &python->frames, &name);
		thread_notes_set_name(notes, thread->tid, buffer_string(&name));
	}
}

static void close_reader(struct side_reader *reader)
{
	struct python_threads *python = threads_of(reader);
	drop_held(python);
	vector_free(&python->held);
	vector_each (function, &python->functions)
		method_free(*function);
	vector_free(&python->functions);
	intern_free(&python->function_keys);
	buffer_free(&python->frames);
	free(python);
}

static const struct side_reader_ops ops = {context_of, list_contexts,    identify,    read_stack,
                                           hold,       describe_threads, close_reader};

/* A program that is linked with libpython may have its own copy of a variable, which is then the one in use.
 */
struct exports {
	struct snapshot_memory *memory;
	struct vm_file file;
};

static uint64_t lookup(void *context, const char *name)
{
	struct exports *exports = context;
	struct vm_file program;
	return vm_file_symbol(vm_file_find(&program, exports->memory, "", name) ? &program : &exports->file,
	                      name);
}

struct side_reader *python_threads_open(struct snapshot_memory *memory, struct warnings *warnings)
{
	struct exports exports = {memory};
	CLEANUP(buffer_free) struct buffer why_not = {0};
	if (!vm_file_find(&exports.file, memory, PYTHON_LIBRARY, CPYTHON_MARK))
		return NULL;
	struct python_threads *python = xcalloc(1, sizeof(*python));
	python->reader = (struct side_reader){&ops, RUNTIME_PYTHON};
	if (cpython_identify(&python->vm, &memory->memory, lookup, &exports, &why_not))
		python->snapshot = memory->snapshot;
	else
		warnings_add(warnings, "%s: %s", exports.file.module->path, buffer_string(&why_not));
	return &python->reader;
}
