/* The recorder's end of one agent's pool of timer samples. The process can write to the pool, so nothing in
 * it is trusted. A zeroed pool is closed. */
#pragma once

#include "common/control/message.h"
#include "common/control/sample_pool.h"
#include "convert/record/store/recording.h"

/* A table by thread that is not told of exits starts anew at this size. */
enum { MOST_REMEMBERED_THREADS = 4096 };

struct timer_pool {
	int32_t pid;
	bool is_in_pid_namespace;
	int fd;
	struct sample_pool *shared;
	uint64_t lost; /* so far reported */
	struct int_map outer_tids;
};

/* The sample's thread id has been translated into our pid namespace, and its name ends in a NUL. */
typedef void timer_consumer(void *context, const struct timer_sample *sample, bool in_kernel,
                            const void *stack);

struct error *timer_pool_create(struct timer_pool *pool, int32_t pid);
/* Creates the pool, and adds its descriptor and the timers' period to a request to the agent. */
struct error *timer_pool_open(struct timer_pool *pool, int32_t pid, uint64_t period,
                              struct control_message *request, struct control_files *files);
/* Passes each waiting sample to the consumer, and reports to the recording how many were lost because the
 * pool was full. */
void timer_pool_drain(struct timer_pool *pool, struct recording *recording, timer_consumer *consume,
                      void *context);
void timer_pool_close(struct timer_pool *pool);
