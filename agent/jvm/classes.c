/* A class is read directly as it is prepared, and before the program has begun. At any other time a
 * redefinition may free the methods that we are reading, so they are read from copies, which cannot fault. */
#include "agent/jvm/classes.h"

#include <sys/mman.h>

#include "agent/core/own_memory.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/methods.h"
#include "agent/jvm/references.h"
#include "common/base/alloc.h"
#include "common/vm/hotspot/hotspot_methods.h"

enum { MOST_VERSIONS = 1 << 12, BANK_COUNT = 32, BANK_SPAN = COPIED_PAGE_COUNT * COPIED_PAGE_SIZE };

/* The names of one class's methods lie megabytes apart, which takes many banks of copied pages. */
static bool read_from_bank(void *banks, uint64_t address, void *target, size_t size)
{
	struct memory bank = copied_memory((struct copied_pages *)banks + address / BANK_SPAN % BANK_COUNT);
	return memory_read(&bank, address, target, size);
}

/* The context is NULL on failure. Only the pages that get used take memory. */
static struct memory copies_open(void)
{
	void *banks = mmap(NULL, BANK_COUNT * sizeof(struct copied_pages), PROT_READ | PROT_WRITE,
	                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return (struct memory){read_from_bank, banks == MAP_FAILED ? NULL : banks};
}

static void copies_close(const struct memory *memory)
{
	if (memory->context)
		munmap(memory->context, BANK_COUNT * sizeof(struct copied_pages));
}

void classes_journal_prepared(jvmtiEnv *jvmti, JNIEnv *jni, jclass class)
{
	struct hotspot vm = internals_vm(&direct_memory);
	methods_journal_class(jvmti, jni, class, &vm, internals_class_address(jvmti, jni, class),
	                      clock_now());
}

static void journal_all_versions(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const struct memory *current,
                                 const struct memory *earlier, uint64_t time)
{
	struct hotspot vm = internals_vm(current);
	jint status;
	if ((*jvmti)->GetClassStatus(jvmti, class, &status) != JVMTI_ERROR_NONE ||
	    !(status & JVMTI_CLASS_STATUS_PREPARED))
		return;
	uint64_t version = internals_class_address(jvmti, jni, class);
	for (int i = 0; version && i < MOST_VERSIONS; i++) {
		methods_journal_class(jvmti, jni, class, &vm, version, time);
		version = hotspot_previous_version(&vm, version, earlier);
		vm.memory = earlier;
	}
}

void classes_journal_loaded(jvmtiEnv *jvmti, JNIEnv *jni, bool program_has_begun)
{
	CLEANUP(copies_close) struct memory memory = copies_open();
	uint64_t time = clock_now();
	jint count;
	jclass *classes;
	if (!memory.context || !references_begin(jni))
		return;
	if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) == JVMTI_ERROR_NONE) {
		references_reserve(jni, count);
		for (jint i = 0; i < count; i++)
			journal_all_versions(jvmti, jni, classes[i],
			                     program_has_begun ? &memory : &direct_memory, &memory, time);
		(*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
	}
	references_end(jni);
}

void classes_journal_redefined(jvmtiEnv *jvmti, JNIEnv *jni, const jclass *first, size_t stride, size_t count,
                               uint64_t time)
{
	CLEANUP(copies_close) struct memory memory = copies_open();
	struct hotspot vm = internals_vm(&memory);
	for (size_t i = 0; memory.context && i < count; i++) {
		jclass class = *(const jclass *)((const char *)first + i * stride);
		methods_journal_class(jvmti, jni, class, &vm, internals_class_address(jvmti, jni, class),
		                      time);
	}
}
