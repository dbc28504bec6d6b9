#include "agent/v8/heap/heap_sampler.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/v8/heap/heap_api.h"
#include "agent/v8/heap/object_types.h"
#include "agent/v8/heap/observer.h"
#include "agent/v8/heap/tracked_objects.h"

enum { SAMPLES_BETWEEN_THINNINGS = 256 };

struct heap_sampler {
	const struct v8_host *host;
	void *isolate, *loop;
	struct observer observer;
	struct tracked_objects tracked;
	struct known_maps maps;
	struct buffer type;
	uint64_t samples;
	/* An object has no type yet when it is sampled. It has one by the next allocation or collection. */
	struct latest_sample {
		struct tracked_object *object; /* or NULL */
		uint64_t address, size;
		bool is_tracked;
	} latest;
};

static void describe(struct heap_sampler *sampler, const struct latest_sample *latest)
{
	uint64_t object = *latest->object->handle;
	sampler->type.size = 0;
	object_put_type(&sampler->host->vm, object, &sampler->type);
	allocation_note_type(latest->object->id, buffer_string(&sampler->type));
	/* A collection inside another's callback is not announced, and may have moved it. */
	if (object == latest->address &&
	    object_is_folded(&sampler->host->vm, object, latest->size, &sampler->maps))
		allocation_note_merged(latest->object->id);
}

static void finish_latest(struct heap_sampler *sampler)
{
	struct latest_sample latest = sampler->latest;
	sampler->latest.object = NULL;
	if (!latest.object)
		return;
	if (latest.object->handle)
		describe(sampler, &latest);
	if (latest.is_tracked)
		tracked_objects_add(&sampler->tracked, latest.object);
	else
		tracked_object_free(latest.object);
}

static void on_sample(void *context, uint64_t object, size_t size, uint64_t weight)
{
	struct heap_sampler *sampler = context;
	object_learn_from_filler(&sampler->host->vm, object, size);
	finish_latest(sampler);
	if (++sampler->samples % SAMPLES_BETWEEN_THINNINGS == 0)
		tracked_objects_thin_out(&sampler->tracked);
	struct allocation allocation = {(double)weight, (double)weight / (double)size};
	struct sampled_object sampled = allocation_sample(&allocation);
	if (!sampled.id)
		return;
	sampler->latest = (struct latest_sample){tracked_object_new(sampler->isolate, object, sampled.id),
	                                         object, size, sampled.is_tracked};
	if (!sampler->latest.object && sampled.is_tracked)
		allocation_forget(sampled.id, false);
}

static void before_collection(void *isolate, enum v8_collection kind, int flags, void *context)
{
	struct heap_sampler *sampler = context;
	if (kind == V8_INCREMENTAL_MARKING) {
		tracked_objects_note_marking(&sampler->tracked);
		return;
	}
	finish_latest(sampler);
	tracked_objects_before_collection(&sampler->tracked, &sampler->host->vm, kind == V8_FULL_COLLECTION);
}

/* Node lets V8 finish a collection after the program's last statement, when even a leak has become garbage.
 */
static bool has_program_ended(const struct heap_sampler *sampler)
{
	return sampler->loop && !heap_api.loop_is_alive(sampler->loop) &&
	       !heap_api_is_in_javascript(sampler->isolate);
}

static void after_collection(void *isolate, enum v8_collection kind, int flags, void *context)
{
	struct heap_sampler *sampler = context;
	bool is_full = kind == V8_FULL_COLLECTION;
	if (is_full)
		sampler->maps = (struct known_maps){0};
	if (!is_full || (flags & V8_COLLECTION_IS_FORCED) || !has_program_ended(sampler))
		tracked_objects_after_collection(&sampler->tracked, is_full);
}

struct heap_sampler *heap_sampler_start(const struct v8_host *host, void *isolate)
{
	struct heap_sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler || !observer_start(&sampler->observer, isolate, on_sample, sampler)) {
		allocation_tell(
			sampler ? "this V8's heap profiler has an unknown layout, so no allocation is sampled"
				: "the agent has no memory for sampling allocations");
		free(sampler);
		return NULL;
	}
	sampler->host = host;
	sampler->isolate = isolate;
	sampler->loop = host->event_loop(isolate);
	heap_api.add_prologue(isolate, before_collection, sampler,
	                      V8_EACH_COLLECTION | V8_INCREMENTAL_MARKING);
	heap_api.add_epilogue(isolate, after_collection, sampler, V8_EACH_COLLECTION);
	return sampler;
}

void heap_sampler_stop(struct heap_sampler *sampler)
{
	if (!sampler)
		return;
	observer_stop(&sampler->observer);
	heap_api.remove_prologue(sampler->isolate, before_collection, sampler);
	heap_api.remove_epilogue(sampler->isolate, after_collection, sampler);
	finish_latest(sampler);
	tracked_objects_clear(&sampler->tracked);
	buffer_free(&sampler->type);
	free(sampler);
}

/* What the main thread has when it ends is alive at the end. */
void heap_sampler_end_with_isolate(struct heap_sampler *sampler)
{
	if (sampler && syscall(SYS_gettid) != getpid()) {
		finish_latest(sampler);
		tracked_objects_orphan(&sampler->tracked);
	}
	heap_sampler_stop(sampler);
}
