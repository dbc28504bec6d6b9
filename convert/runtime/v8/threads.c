#include "convert/runtime/v8/threads.h"

#include "common/vm/v8/node_threads.h"

/* Where it lies below the thread's pointer, its size is taken to be that in glibc 2.36. With another size, a
 * worker is not told by its name. */
static uint64_t descriptor_of(const struct snapshot *snapshot, const struct stopped_thread *thread)
{
	enum { DESCRIPTOR_SIZE = 1856 };
	return thread->thread_pointer - (snapshot->architecture->tls_lies_above ? DESCRIPTOR_SIZE : 0);
}

void v8_describe_threads(struct vm_reader *reader, const struct v8_version *version,
                         struct thread_notes *notes)
{
	const struct snapshot *snapshot = reader->memory->snapshot;
	const struct mapped_region *code =
		snapshot_mapping(snapshot, vm_file_symbol(&reader->file, NODE_START_SYMBOL));
	struct vm_file libuv;
	if (!code)
		return;
	struct node_image node = {&reader->memory->memory, version, code->start, code->start + code->size,
	                          vm_file_symbol(&reader->file, NODE_WORKER_VTABLE_SYMBOL)};
	if (vm_file_find(&libuv, reader->memory, "lib@(node|uv)*", NODE_POOL_SYMBOL))
		node.pool = vm_file_symbol(&libuv, NODE_POOL_SYMBOL);
	AUTO_FREE struct node_thread *threads = xcalloc(snapshot->threads.count, sizeof(*threads));
	size_t count = 0;
	vector_each (thread, &snapshot->threads) {
		if (thread->tid != snapshot->pid)
			threads[count++] = (struct node_thread){thread->tid, descriptor_of(snapshot, thread)};
		else if (node_main_thread_name(snapshot->name))
			thread_notes_set_name(notes, thread->tid, node_main_thread_name(snapshot->name));
	}
	node_name_threads(&node, threads, count);
	for (size_t i = 0; i < count; i++)
		thread_notes_set_name(notes, threads[i].tid, threads[i].name);
}
