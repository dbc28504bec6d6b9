/* HotSpot picks candidates, several for each sample that is wanted, and we keep them at even distances. That
 * varies much less than picking at random. It also shrinks the bias of HotSpot's own sampling before JDK 25
 * (JDK-8356372), which miscounts bytes where a thread's allocation buffer ends. The thread's exact count of
 * allocated bytes corrects the rest. */
#include "agent/jvm/heap_sampler.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/core/sampling/allocations.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/live_objects.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/vm/hotspot/java_names.h"

/* HotSpot's bias grows with its interval, so beyond a fair one we pay for more candidates. */
enum { FEWEST_CANDIDATES_PER_SAMPLE = 8, MOST_CANDIDATES_PER_SAMPLE = 32, FAIR_INTERVAL = 32 << 10 };
enum { HOTSPOTS_DEFAULT_INTERVAL = 512 << 10, FIRST_JDK_THAT_SAMPLES = 11 };
/* An error in a thread's total is made up over about so many candidates, but by a limited factor. A longer
 * gap than the last is no error of sampling: the count was read while a collector changed it. */
enum { CORRECTION_SPAN = 8, LARGEST_CORRECTION = 4, LONGEST_GAP_IN_INTERVALS = 256 };

struct sampled_thread {
	unsigned round;     /* of the recording that the rest is for */
	uint64_t interval;  /* from which HotSpot has drawn the distance to its next candidate */
	uint64_t allocated; /* its count of bytes at the last one, or 0 if that is not known */
	double unweighed;   /* bytes that it has allocated and no candidate stands for; may be negative */
	double progress;    /* toward its next sample, from 0 to 1 */
};

static const jvmtiCapabilities capability = {.can_generate_sampled_object_alloc_events = 1};
static struct {
	atomic_bool is_running;
	atomic_uint round, callers;
	_Atomic uint64_t interval; /* HotSpot's */
	bool tracks_objects, has_key;
	pthread_key_t key;
} sampler;

/* NULL without memory. */
static struct sampled_thread *current_thread(void)
{
	struct sampled_thread *thread = pthread_getspecific(sampler.key);
	if (!thread && (thread = calloc(1, sizeof(*thread))) && pthread_setspecific(sampler.key, thread)) {
		free(thread);
		return NULL;
	}
	if (thread && thread->round != sampler.round)
		*thread = (struct sampled_thread){sampler.round, HOTSPOTS_DEFAULT_INTERVAL,
		                                  .progress = (double)hash_word(clock_now()) / UINT32_MAX};
	return thread;
}

void heap_sampler_note_new_thread(JNIEnv *jni)
{
	struct sampled_thread *thread = sampler.is_running ? current_thread() : NULL;
	if (!thread)
		return;
	thread->interval = sampler.interval;
	thread->allocated = internals_allocated_bytes(jni);
}

/* The bytes that a candidate stands for: its own, and some of those that were passed over. An object much
 * larger than the interval is always picked, so it stands for itself alone. */
static double weigh(struct sampled_thread *thread, uint64_t size, uint64_t allocated)
{
	double interval = (double)thread->interval;
	double passed_over = allocation_of_size(size, thread->interval).bytes - (double)size;
	uint64_t gap = allocated - thread->allocated - size;
	if (thread->allocated && gap < thread->interval * LONGEST_GAP_IN_INTERVALS) {
		thread->unweighed += (double)gap;
		double factor = 1 + (thread->unweighed - passed_over) / (interval * CORRECTION_SPAN);
		passed_over *= MIN(MAX(factor, 0.0), LARGEST_CORRECTION);
		thread->unweighed -= passed_over;
	}
	thread->allocated = allocated;
	return (double)size + passed_over;
}

/* The weight of the sample that a candidate becomes, or 0. */
static double choose(struct sampled_thread *thread, double bytes)
{
	double interval = (double)allocation_interval();
	if (bytes >= interval)
		return bytes;
	thread->progress += bytes / interval;
	if (thread->progress < 1)
		return 0;
	thread->progress--;
	return interval;
}

static void follow_interval(jvmtiEnv *jvmti)
{
	uint64_t interval = allocation_interval();
	uint64_t wanted = MAX(MIN(interval / FEWEST_CANDIDATES_PER_SAMPLE, FAIR_INTERVAL),
	                      interval / MOST_CANDIDATES_PER_SAMPLE);
	if (atomic_exchange(&sampler.interval, wanted) != wanted)
		(*jvmti)->SetHeapSamplingInterval(jvmti, (jint)wanted);
}

static void sample(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, jclass class, uint64_t size, double bytes)
{
	CLEANUP(buffer_free) struct buffer type = {0};
	char *signature;
	if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) == JVMTI_ERROR_NONE) {
		java_put_type(&type, signature);
		(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
	}
	if (sampler.tracks_objects)
		live_objects_check(jni);
	struct sampled_object sampled =
		allocation_sample(&(struct allocation){bytes, bytes / (double)size, buffer_string(&type)});
	if (sampled.is_tracked)
		live_objects_add(jni, object, size, sampled.id);
}

void JNICALL heap_sampler_on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread java_thread, jobject object,
                                        jclass class, jlong size)
{
	sampler.callers++;
	struct sampled_thread *thread = sampler.is_running && size > 0 ? current_thread() : NULL;
	if (thread) {
		double bytes = choose(thread, weigh(thread, size, internals_allocated_bytes(jni)));
		/* HotSpot has drawn the next distance before it called us. */
		thread->interval = sampler.interval;
		if (bytes > 0)
			sample(jvmti, jni, object, class, size, bytes);
		follow_interval(jvmti);
	}
	sampler.callers--;
}

static const char *take_capability(jvmtiEnv *jvmti)
{
	jint version = 0;
	(*jvmti)->GetVersionNumber(jvmti, &version);
	if ((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR < FIRST_JDK_THAT_SAMPLES)
		return "this JVM cannot sample allocations; that takes JDK 11 or later";
	sampler.has_key = sampler.has_key || !pthread_key_create(&sampler.key, free);
	if (!sampler.has_key)
		return "the process has no thread-specific key left, so allocations cannot be sampled";
	if ((*jvmti)->AddCapabilities(jvmti, &capability) != JVMTI_ERROR_NONE)
		return "another agent samples this JVM's allocations, which only one can do at a time";
	return NULL;
}

void heap_sampler_start(jvmtiEnv *jvmti, JNIEnv *jni, bool tracks_objects)
{
	const char *refusal = take_capability(jvmti);
	if (refusal) {
		allocation_tell(refusal);
		return;
	}
	sampler.tracks_objects = tracks_objects;
	sampler.round++;
	sampler.interval = 0;
	follow_interval(jvmti);
	sampler.is_running = true;
	heap_sampler_note_new_thread(jni);
	(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

void heap_sampler_stop(jvmtiEnv *jvmti, JNIEnv *jni)
{
	if (!atomic_exchange(&sampler.is_running, false))
		return;
	(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
	for (uint64_t deadline = clock_now() + SECOND; sampler.callers && clock_nap_until(deadline);)
		continue;
	(*jvmti)->SetHeapSamplingInterval(jvmti, HOTSPOTS_DEFAULT_INTERVAL);
	(*jvmti)->RelinquishCapabilities(jvmti, &capability);
	if (sampler.tracks_objects)
		live_objects_finish(jni);
}
