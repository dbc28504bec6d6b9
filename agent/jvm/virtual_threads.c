/* Unless it is sure that no collector is moving objects, a handler reads the heap from copies, which cannot
 * fault. */
#include "agent/jvm/virtual_threads.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/labels.h"
#include "agent/core/own_memory.h"
#include "agent/core/sampling/chosen_threads.h"
#include "agent/core/writer.h"
#include "agent/jvm/fields.h"
#include "agent/jvm/frames.h"
#include "agent/jvm/internals.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_threads.h"
#include "common/vm/hotspot/hotspot_virtual.h"

enum {
	CARRIER_SLOTS = 1 << 12,
	LABEL_SLOTS = 1 << 16,
	WORKSPACE_COUNT = 32,
	LARGEST_RECORD = 64 << 10,
	LONGEST_NAME = 256
};

/* What one handler needs, and is too large for its stack. Only the pages that get used take memory. */
struct workspace {
	atomic_flag is_taken;
	struct copied_pages pages;
	uint8_t record[LARGEST_RECORD];
};

static struct {
	_Atomic uint64_t carrier_class;
	struct hotspot vm;
	struct hotspot_heap heap;
	struct hotspot_thread_fields fields;
	/* By the kernel's id. Of two threads in one slot, the later one's samples keep their gap. */
	struct carrier {
		_Atomic int32_t tid;
		_Atomic uint64_t address; /* its JavaThread */
	} carriers[CARRIER_SLOTS];
	/* By a virtual thread's id: that id times LABEL_SLOTS, plus its set. Of two in one slot, the earlier
	 * has none. */
	_Atomic uint64_t labels[LABEL_SLOTS];
	struct workspace workspaces[WORKSPACE_COUNT];
} state;

/* A handler must find each field resolved, since resolving allocates. */
static void resolve_if_declared(struct hotspot_java_field *field, const char *signature, uint64_t class)
{
	const char *rest = text_after(signature + 1, field->class_name);
	if (rest && *rest == ';' && !field->class)
		hotspot_resolve_field(&state.vm, class, field);
}

static void forget_carrier(struct carrier *carrier)
{
	carrier->address = 0;
	carrier->tid = 0;
}

void virtual_threads_prepare(void)
{
	struct hotspot vm = internals_vm(&direct_memory);
	for (size_t i = 0; state.carrier_class && i < CARRIER_SLOTS; i++)
		forget_carrier(&state.carriers[i]);
	if (state.vm.layout || !hotspot_has(&vm, HOTSPOT_THREAD_VIRTUAL))
		return;
	state.vm = vm;
	state.fields = hotspot_thread_fields(interpreter_frame_slots(&vm));
	state.heap = hotspot_heap_of(&state.vm);
}

void virtual_threads_note_class(const char *signature, uint64_t class)
{
	if (!state.vm.layout || !text_after(signature, "Lj"))
		return;
	for (size_t i = 0; i < JAVA_THREAD_FIELD_COUNT; i++)
		resolve_if_declared(&state.fields.all[i], signature, class);
	resolve_if_declared(&state.heap.string_value, signature, class);
	resolve_if_declared(&state.heap.string_coder, signature, class);
	if (text_equal(signature, "Ljdk/internal/misc/CarrierThread;"))
		state.carrier_class = class;
}

static bool all_fields_are_resolved(void)
{
	for (size_t i = 0; i < JAVA_THREAD_FIELD_COUNT; i++)
		if (!state.fields.all[i].class)
			return false;
	return state.heap.string_value.class && state.heap.string_coder.class;
}

bool virtual_threads_note_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	if (!state.carrier_class)
		return true;
	jclass class = (*jni)->GetObjectClass(jni, thread);
	bool is_carrier = internals_class_address(jvmti, jni, class) == state.carrier_class;
	(*jni)->DeleteLocalRef(jni, class);
	int32_t tid = is_carrier && all_fields_are_resolved() ? internals_kernel_id(jvmti, jni, thread) : 0;
	struct carrier *carrier = &state.carriers[(uint32_t)tid % CARRIER_SLOTS];
	if (tid > 0 && atomic_compare_exchange_strong(&carrier->tid, &(int32_t){0}, tid)) {
		carrier->address = field_long(jvmti, jni, thread, &java_thread_in_vm);
		chosen_threads_add(tid);
	}
	return true;
}

/* NULL unless the calling thread is one. */
static struct carrier *current_carrier(void)
{
	int32_t tid = state.carrier_class ? (int32_t)syscall(SYS_gettid) : 0;
	struct carrier *carrier = &state.carriers[tid % CARRIER_SLOTS];
	return tid && carrier->tid == tid ? carrier : NULL;
}

void virtual_threads_note_thread_end(void)
{
	struct carrier *carrier = current_carrier();
	if (carrier)
		forget_carrier(carrier);
}

bool virtual_threads_set_labels(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, uint32_t set)
{
	if (field_long(jvmti, jni, thread, &java_thread_in_vm))
		return false;
	uint64_t id = field_long(jvmti, jni, thread, &java_thread_id);
	_Atomic uint64_t *slot = &state.labels[id % LABEL_SLOTS];
	if (set || *slot / LABEL_SLOTS == id)
		*slot = id * LABEL_SLOTS + set % LABEL_SLOTS;
	return true;
}

/* An interpreted frame takes a second entry, for its method and its place in that. */
static bool put_frame(void *record, struct heap_frame frame)
{
	buffer_put_u8(record, JOURNAL_FRAME_IS_COMPILED);
	buffer_put_uleb(record, frame.pc);
	buffer_put_uleb(record, 0);
	if (frame.handle) {
		buffer_put_u8(record, 0);
		buffer_put_uleb(record, frame.handle);
		buffer_put_uleb(record, (uint32_t)frame.bytecode);
	}
	return !((struct buffer *)record)->failed;
}

static void put_stack(struct buffer *record, const struct hotspot_heap *heap, uint64_t thread, int32_t tid,
                      const ucontext_t *context)
{
	size_t start = record_begin(record, JOURNAL_STACK, clock_now());
	buffer_put_u32(record, tid);
	buffer_put_u64(record, context_pc(context));
	buffer_put_u64(record, context_sp(context));
	buffer_put_u8(record, 0);
	buffer_put_u32(record, 0);
	size_t frames = record->size;
	if (hotspot_each_heap_frame(heap, &state.vm, &state.fields, thread, put_frame, record) &&
	    record->size > frames) {
		buffer_patch_u32(record, frames - sizeof(uint32_t), record->size - frames);
		record_end(record, start);
	} else {
		record->size = start;
		record->failed = false;
	}
}

static uint32_t labels_of(const struct hotspot_heap *heap, uint64_t thread)
{
	uint64_t id = hotspot_number_field(heap, thread, &state.fields.all[JAVA_THREAD_ID], sizeof(uint64_t));
	uint64_t slot = state.labels[id % LABEL_SLOTS];
	return slot / LABEL_SLOTS == id ? slot % LABEL_SLOTS : 0;
}

/* `thread` is 0 while none is mounted. Most virtual threads have no name, and keep their carrier's. */
static void note_name_and_labels(struct hotspot_heap *heap, uint64_t thread, const ucontext_t *context)
{
	uint8_t bytes[LONGEST_NAME];
	struct buffer name = buffer_over(bytes, sizeof(bytes));
	hotspot_put_string(heap, hotspot_object_field(heap, thread, &state.fields.all[JAVA_THREAD_NAME]),
	                   &name);
	labels_note_sample(context, labels_of(heap, thread),
	                   *buffer_string(&name) ? buffer_string(&name) : NULL);
}

static void describe(uint64_t carrier, int32_t tid, const ucontext_t *context, struct workspace *workspace)
{
	bool stands_still = internals_collects_in_pauses() && hotspot_runs_java_code(&state.vm, carrier);
	struct memory memory = stands_still ? direct_memory : copied_memory(&workspace->pages);
	struct hotspot vm = internals_vm(&memory);
	struct hotspot_heap heap = state.heap;
	struct buffer record = buffer_over(workspace->record, sizeof(workspace->record));
	heap.vm = &vm;
	uint64_t mounted = hotspot_get_object(&heap, carrier, HOTSPOT_THREAD_VIRTUAL);
	if (mounted == hotspot_get_object(&heap, carrier, HOTSPOT_THREAD_OBJECT))
		mounted = 0;
	put_stack(&record, &heap, mounted, tid, context);
	writer_journal_from_handler(&record);
	note_name_and_labels(&heap, mounted, context);
}

void virtual_threads_on_sample(const ucontext_t *context, bool is_unpaired)
{
	struct carrier *carrier = current_carrier();
	uint64_t address = carrier ? carrier->address : 0;
	for (size_t i = 0; address && i < WORKSPACE_COUNT; i++) {
		struct workspace *workspace = &state.workspaces[i];
		if (atomic_flag_test_and_set(&workspace->is_taken))
			continue;
		memset(workspace->pages.starts, 0, sizeof(workspace->pages.starts));
		describe(address, carrier->tid, context, workspace);
		atomic_flag_clear(&workspace->is_taken);
		return;
	}
	if (address)
		labels_note_sample(context, 0, NULL);
}
