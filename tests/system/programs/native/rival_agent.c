/* A JVMTI agent that takes the capability to sample allocations, as another profiler would, and keeps it. */
#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	jvmtiEnv *jvmti;
	jvmtiCapabilities wanted = {.can_generate_sampled_object_alloc_events = 1};
	if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) != JNI_OK)
		return JNI_ERR;
	return (jint)(*jvmti)->AddCapabilities(jvmti, &wanted);
}
