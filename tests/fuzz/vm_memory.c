#include "tests/fuzz/vm_memory.h"

#include <stdio.h>

#include "convert/backtrace/backtrace.h"
#include "convert/backtrace/mapped_files.h"

enum { MOST_PATCHES = 48, LISTS_ALL_CODE = 0xff };
enum patch_kind { ADD, FLIP, ZERO, POINT_AT_ITSELF, COPY_ANOTHER, REPLACE, PATCH_KINDS };

/* Bytes that one place in our code has read. Choosing the place first gives rare reads a chance beside
 * scans. */
struct read_site {
	VECTOR(struct site_read {
		uint64_t address;
		size_t size;
	})
	reads;
};

struct patch {
	uint64_t address, value;
	size_t size;
};

struct subject {
	struct inspection inspection;
	struct memory true_memory;
	bool is_learning;
	struct int_map site_numbers, seen;
	VECTOR(struct read_site) sites;
	VECTOR(struct patch) patches;
};

static VECTOR(struct subject *) subjects;

static void note_read(struct subject *subject, uintptr_t caller, uint64_t address, size_t size)
{
	if (!size || int_map_get(&subject->seen, address))
		return;
	int_map_set(&subject->seen, address, true);
	size_t number = int_map_get(&subject->site_numbers, caller) ?: subject->sites.count + 1;
	int_map_set(&subject->site_numbers, caller, number);
	struct read_site *site = vector_slot(&subject->sites, number - 1);
	vector_push(&site->reads, (struct site_read){address, size});
}

/* Its comparisons would only drown the fuzzer's view of ours. */
#ifdef __clang__
__attribute__((no_sanitize("coverage", "address", "undefined"), no_profile_instrument_function))
#endif
static bool
read_patched(void *context, uint64_t address, void *target, size_t size)
{
	struct subject *subject = context;
	if (!subject->true_memory.read(subject->true_memory.context, address, target, size))
		return false;
	if (subject->is_learning)
		note_read(subject, (uintptr_t)__builtin_return_address(0), address, size);
	vector_each (patch, &subject->patches)
		for (size_t i = 0;
		     patch->address + patch->size - address < size + patch->size && i < patch->size; i++)
			if (patch->address + i - address < size)
				((uint8_t *)target)[patch->address + i - address] = patch->value >> 8 * i;
	return true;
}

static struct patch choose_word(const struct subject *subject, struct cursor *input)
{
	const struct read_site *site = &subject->sites.items[cursor_u8(input) % subject->sites.count];
	struct site_read read = site->reads.items[cursor_u16(input) % site->reads.count];
	struct patch patch = {.size = MIN(read.size, sizeof(uint64_t))};
	patch.address = read.address + cursor_u8(input) % (read.size - patch.size + 1);
	memory_read(&subject->true_memory, patch.address, &patch.value, patch.size);
	return patch;
}

static struct patch choose_patch(const struct subject *subject, struct cursor *input)
{
	struct patch patch = choose_word(subject, input);
	switch (cursor_u8(input) % PATCH_KINDS) {
	case ADD:
		patch.value += (int8_t)cursor_u8(input);
		break;
	case FLIP:
		patch.value ^= 1ULL << cursor_u8(input) % (8 * patch.size);
		break;
	case ZERO:
		patch.value = 0;
		break;
	case POINT_AT_ITSELF:
		patch.value = patch.address - cursor_u8(input);
		break;
	case COPY_ANOTHER:
		patch.value = choose_word(subject, input).value;
		break;
	default:
		patch.value = cursor_u64(input);
	}
	return patch;
}

static void ignore_code(void *context, uint64_t start, uint64_t size, uint64_t identity)
{
}

/* Forgets all that came from the VM's memory, and keeps the files open. */
static void start_afresh(struct inspection *inspection)
{
	symbolizer_free(&inspection->symbolizer);
	symbolizer_init(&inspection->symbolizer, &inspection->space,
	                (struct symbol_needs){.lines = true, .generated_positions = true});
	int_map_free(&inspection->walk_cache.standing_frames);
	warnings_free(&inspection->warnings);
	inspection_close_readers(inspection);
	map_snapshot_files(&inspection->space, inspection->process, &inspection->memory);
	inspection_open_readers(inspection);
}

/* Returns the number of managed frames. */
static size_t read_stacks(struct inspection *inspection, bool lists_all_code)
{
	size_t frames = 0;
	start_afresh(inspection);
	vector_each (thread, &inspection->snapshot.threads) {
		CLEANUP(backtrace_free)
		struct backtrace backtrace = backtrace_walk(inspection, thread, &thread->registers, false);
		backtrace_name(inspection, &backtrace, true);
		frames += backtrace.frames.count;
	}
	CLEANUP(thread_notes_free) struct thread_notes notes = {0};
	if (inspection->side)
		inspection->side->ops->describe_threads(inspection->side, &notes);
	struct vm_reader *vm = inspection->process->vm;
	if (lists_all_code && vm)
		vm->ops->each_code(vm, ignore_code, NULL);
	if (lists_all_code && inspection->side)
		inspection->side->ops->list_contexts(inspection->side);
	return frames;
}

static void open_subjects(void)
{
	char *pids = getenv("JITSTACK_FUZZ_PIDS") ?: "";
	for (int32_t pid; (pid = (int32_t)strtol(pids, &pids, 10));) {
		struct subject *subject = vector_push(&subjects, xcalloc(1, sizeof(*subject)));
		struct inspection *inspection = &subject->inspection;
		if (inspection_open(inspection, NULL, pid, NULL) || inspection_pause(inspection))
			abort();
		subject->true_memory = inspection->memory.memory;
		inspection->memory.memory = (struct memory){read_patched, subject};
		subject->is_learning = true;
		printf("%zu managed frames\n", read_stacks(inspection, false));
		subject->is_learning = false;
	}
	if (!subjects.count)
		abort();
}

int fuzz_vm_memory(const uint8_t *bytes, size_t size)
{
	if (!subjects.count)
		open_subjects();
	struct cursor input = cursor_over(bytes, size, false);
	struct subject *subject = subjects.items[cursor_u8(&input) % subjects.count];
	bool lists_all_code = cursor_u8(&input) == LISTS_ALL_CODE;
	for (subject->patches.count = 0; cursor_left(&input) && subject->patches.count < MOST_PATCHES;)
		vector_push(&subject->patches, choose_patch(subject, &input));
	read_stacks(&subject->inspection, lists_all_code);
	return 0;
}
