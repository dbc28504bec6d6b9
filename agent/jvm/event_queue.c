#include "agent/jvm/event_queue.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

#define LONGEST_WAIT (20 * MILLISECOND)

static _Atomic int32_t service_thread;
static atomic_uint deliveries;

/* A replay of the events comes on another thread, which is told by its name. */
static bool service_thread_sleeps(void)
{
	char path[64], status[64] = "";
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", service_thread);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool sleeps = read(fd, status, sizeof(status) - 1) > 0 && strstr(status, " (Service Thread) S ");
	close(fd);
	return sleeps;
}

void event_queue_note_delivery(void)
{
	service_thread = (int32_t)syscall(SYS_gettid);
	deliveries++;
}

/* The service thread also sleeps during a safepoint, and briefly for a lock. So it must sleep twice with no
 * delivery in between, and each time right after a call into the VM, which outwaits a safepoint. */
bool event_queue_drain(JNIEnv *jni)
{
	uint64_t deadline = clock_now() + LONGEST_WAIT;
	unsigned earlier = 0;
	bool has_slept = false;
	do {
		(*jni)->ExceptionCheck(jni);
		bool sleeps = service_thread_sleeps();
		if (sleeps && has_slept && deliveries == earlier)
			return true;
		has_slept = sleeps;
		earlier = deliveries;
	} while (service_thread && clock_nap_until(deadline));
	return false;
}
