/* Collections are counted with a sentinel: an empty array that is garbage from the start, and is replaced
 * once its weak reference has been cleared. That means the same under every collector, which JVMTI's events
 * do not: those are of pauses. */
#include "agent/jvm/live_objects.h"

#include <stdatomic.h>

#include "agent/core/sampling/allocations.h"
#include "agent/jvm/internals.h"
#include "common/base/alloc.h"

/* Ages count collections. Any short-lived object may be in use during one. HotSpot moves an object to the old
 * generation at 15, if not before. */
enum { LONG_LIVED_AGE = 2, TENURED_AGE = 16 };
/* G1 may free a larger array in a young collection, whatever its age. */
enum { LEAST_HUMONGOUS_SIZE = 512 << 10 };
enum { SLOTS_THINNED_AT_ONCE = 16 };

struct tracked_object {
	_Atomic uint64_t id;     /* 0 if the slot is free */
	_Atomic jweak reference; /* set last */
	uint32_t birth;
	bool may_be_humongous, is_promoted, has_survived;
};

static struct {
	struct tracked_object objects[MOST_TRACKED_OBJECTS];
	atomic_size_t next_slot;
	atomic_uint collections;
	atomic_flag is_judging; /* which guards the rest */
	size_t next_to_thin;
	jweak sentinel;
	uint32_t full_collections_at_sentinel;
	uint64_t newest_freed_when_old; /* an id. The collection that freed it has judged all before it */
} live;

/* What is known at one pass over the objects. */
struct judgement {
	uint32_t long_lived_age;
	bool follows_full_collection, includes_tenured;
};

void live_objects_add(JNIEnv *jni, jobject object, uint64_t size, uint64_t id)
{
	jweak reference = (*jni)->NewWeakGlobalRef(jni, object);
	for (size_t tries = 0; reference && tries < MOST_TRACKED_OBJECTS; tries++) {
		struct tracked_object *slot = &live.objects[live.next_slot++ % MOST_TRACKED_OBJECTS];
		if (!atomic_compare_exchange_strong(&slot->id, &(uint64_t){0}, id))
			continue;
		slot->birth = live.collections;
		slot->may_be_humongous = size >= LEAST_HUMONGOUS_SIZE;
		slot->is_promoted = slot->has_survived = false;
		slot->reference = reference;
		return;
	}
	(*jni)->ExceptionClear(jni);
	(*jni)->DeleteWeakGlobalRef(jni, reference);
	allocation_forget(id, false);
}

static void let_go(JNIEnv *jni, struct tracked_object *object)
{
	(*jni)->DeleteWeakGlobalRef(jni, atomic_exchange(&object->reference, NULL));
	object->id = 0;
}

static void forget(JNIEnv *jni, struct tracked_object *object)
{
	uint64_t id = object->id;
	bool was_long_lived = object->is_promoted || object->has_survived;
	let_go(jni, object);
	allocation_forget(id, was_long_lived);
}

/* The table may fill between two collections, so each sample also looks for a few objects that the core has
 * dropped. */
static void thin_out(JNIEnv *jni)
{
	for (int i = 0; i < SLOTS_THINNED_AT_ONCE; i++) {
		struct tracked_object *object = &live.objects[live.next_to_thin++ % MOST_TRACKED_OBJECTS];
		if (object->reference && !allocation_is_tracked(object->id))
			forget(jni, object);
	}
}

static void judge(JNIEnv *jni, struct tracked_object *object, struct judgement judgement)
{
	uint32_t age = live.collections - object->birth;
	if (age > TENURED_AGE && !judgement.includes_tenured)
		return;
	if ((*jni)->IsSameObject(jni, object->reference, NULL)) {
		if (age > TENURED_AGE && !object->may_be_humongous)
			live.newest_freed_when_old = MAX(live.newest_freed_when_old, object->id);
		forget(jni, object);
	} else if (object->has_survived || age < judgement.long_lived_age) {
		return;
	} else if (judgement.follows_full_collection || object->id < live.newest_freed_when_old) {
		object->has_survived = true;
		allocation_survived(object->id);
	} else if (!object->is_promoted) {
		object->is_promoted = true;
		allocation_promoted(object->id);
	}
}

static void judge_all(JNIEnv *jni, struct judgement judgement)
{
	for (size_t i = 0; i < MOST_TRACKED_OBJECTS; i++)
		if (live.objects[i].reference)
			judge(jni, &live.objects[i], judgement);
}

/* A collection that runs beside the program has judged only the objects that are older than its sentinel. */
static uint32_t least_judged_age(void)
{
	return internals_collects_in_pauses() ? 1 : 2;
}

static void notice_collection(JNIEnv *jni)
{
	if (!live.sentinel || !(*jni)->IsSameObject(jni, live.sentinel, NULL))
		return;
	(*jni)->DeleteWeakGlobalRef(jni, live.sentinel);
	live.sentinel = NULL;
	live.collections++;
	bool is_full = internals_full_collections() != live.full_collections_at_sentinel;
	/* Tenured objects seldom change, and young collections may be frequent. */
	judge_all(jni, (struct judgement){is_full ? least_judged_age() : LONG_LIVED_AGE, is_full,
	                                  is_full || live.collections % TENURED_AGE == 0});
}

static void place_sentinel(JNIEnv *jni)
{
	jbyteArray array = (*jni)->NewByteArray(jni, 0);
	live.sentinel = array ? (*jni)->NewWeakGlobalRef(jni, array) : NULL;
	live.full_collections_at_sentinel = internals_full_collections();
	(*jni)->ExceptionClear(jni);
	(*jni)->DeleteLocalRef(jni, array);
}

void live_objects_check(JNIEnv *jni)
{
	if (atomic_flag_test_and_set(&live.is_judging))
		return;
	thin_out(jni);
	notice_collection(jni);
	if (!live.sentinel)
		place_sentinel(jni);
	atomic_flag_clear(&live.is_judging);
}

/* A thread that a debugger has suspended may be judging. The next recording then lets go of the objects. */
void live_objects_finish(JNIEnv *jni)
{
	if (atomic_flag_test_and_set(&live.is_judging))
		return;
	notice_collection(jni);
	if (live.collections >= least_judged_age())
		judge_all(jni, (struct judgement){live.collections == 1 ? least_judged_age() : LONG_LIVED_AGE,
		                                  .includes_tenured = true});
	else
		allocation_tell(
			"the JVM collected garbage too seldom, so no object is known to be live; record for longer");
	for (size_t i = 0; i < MOST_TRACKED_OBJECTS; i++)
		if (live.objects[i].reference)
			let_go(jni, &live.objects[i]);
	(*jni)->DeleteWeakGlobalRef(jni, live.sentinel);
	live.sentinel = NULL;
	live.collections = 0;
	atomic_flag_clear(&live.is_judging);
}
