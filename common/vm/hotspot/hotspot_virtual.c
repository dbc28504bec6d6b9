#include "common/vm/hotspot/hotspot_virtual.h"

enum { WORD = 8, MOST_CHUNKS = 1 << 12 };

struct hotspot_thread_fields hotspot_thread_fields(struct hotspot_frame_slots slots)
{
	return (struct hotspot_thread_fields){
		{
			[JAVA_THREAD_NAME] = {"java/lang/Thread", "name"},
			[JAVA_THREAD_ID] = {"java/lang/Thread", "tid"},
			[JAVA_THREAD_CONTINUATION] = {"java/lang/VirtualThread", "cont"},
			[JAVA_CONTINUATION_TAIL] = {"jdk/internal/vm/Continuation", "tail"},
			[JAVA_CHUNK_PARENT] = {"jdk/internal/vm/StackChunk", "parent"},
			[JAVA_CHUNK_SIZE] = {"jdk/internal/vm/StackChunk", "size"},
			[JAVA_CHUNK_TOP] = {"jdk/internal/vm/StackChunk", "sp"},
			[JAVA_CHUNK_BOTTOM] = {"jdk/internal/vm/StackChunk", "bottom"},
			[JAVA_CHUNK_ARGUMENT_SIZE] = {"jdk/internal/vm/StackChunk", "argsize"},
		},
		slots};
}

/* A chunk's numbers count words. Its stack follows its fields. */
static bool visit_chunk(const struct hotspot_heap *heap, const struct hotspot *code,
                        struct hotspot_thread_fields *known, uint64_t chunk, heap_frame_visitor *visit,
                        void *context)
{
	struct hotspot_java_field *fields = known->all;
	uint64_t size = hotspot_number_field(heap, chunk, &fields[JAVA_CHUNK_SIZE], sizeof(uint32_t));
	uint64_t top = hotspot_number_field(heap, chunk, &fields[JAVA_CHUNK_TOP], sizeof(uint32_t));
	uint64_t bottom =
		hotspot_number_field(heap, chunk, &fields[JAVA_CHUNK_BOTTOM], sizeof(uint32_t))
			?: size - hotspot_number_field(heap, chunk, &fields[JAVA_CHUNK_ARGUMENT_SIZE],
	                                               sizeof(uint32_t));
	if (!size || bottom > size)
		return false;
	uint64_t stack = chunk + hotspot_get(heap->vm, fields[JAVA_CHUNK_SIZE].class, HOTSPOT_CLASS_LAYOUT) /
	                                 WORD * WORD;
	return hotspot_each_chunk_frame(heap->vm, code,
	                                (struct hotspot_chunk){stack, stack + top * WORD,
	                                                       stack + bottom * WORD, stack + size * WORD,
	                                                       known->slots},
	                                visit, context);
}

bool hotspot_each_heap_frame(const struct hotspot_heap *heap, const struct hotspot *code,
                             struct hotspot_thread_fields *fields, uint64_t thread_object,
                             heap_frame_visitor *visit, void *context)
{
	uint64_t continuation =
		hotspot_object_field(heap, thread_object, &fields->all[JAVA_THREAD_CONTINUATION]);
	uint64_t chunk = hotspot_object_field(heap, continuation, &fields->all[JAVA_CONTINUATION_TAIL]);
	for (int i = 0; chunk && i < MOST_CHUNKS && visit_chunk(heap, code, fields, chunk, visit, context);
	     i++)
		chunk = hotspot_object_field(heap, chunk, &fields->all[JAVA_CHUNK_PARENT]);
	return continuation && !chunk;
}
