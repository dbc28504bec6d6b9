#include "agent/jvm/threads.h"

#include "agent/jvm/references.h"

void threads_each(jvmtiEnv *jvmti, JNIEnv *jni, thread_visitor *visit)
{
	jint count;
	jthread *threads;
	if (!references_begin(jni))
		return;
	if ((*jvmti)->GetAllThreads(jvmti, &count, &threads) == JVMTI_ERROR_NONE) {
		references_reserve(jni, count);
		for (jint i = 0; i < count && visit(jvmti, jni, threads[i]); i++)
			continue;
		(*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
	}
	references_end(jni);
}
