/* How the outside agent hands samples to the recorder: through the same pool, and the same queue for deep
 * stacks, as an agent inside the process. A zeroed channel takes no samples. */
#pragma once

#include "common/control/sample_pool.h"
#include "common/control/spool.h"

struct sample_channel {
	int pool_fd;
	struct sample_pool *pool;
	struct spools *spools; /* with the queue after them; NULL if there is none */
};

/* The pool's descriptor must stay open. False if it cannot be mapped. */
bool sample_channel_open(struct sample_channel *channel, int pool_fd, int spools_fd);
/* False while the recorder takes no samples. The one that was due then counts as lost. */
bool sample_channel_has_room(const struct sample_channel *channel);
/* How much of the stack from `sp` on the recorder wants. */
size_t sample_channel_stack_size(const struct sample_channel *channel, uint64_t sp);
/* `stack` is a copy from the sample's stack pointer on, of `size` bytes. */
void sample_channel_add(const struct sample_channel *channel, const struct timer_sample *sample,
                        const uint8_t *stack, size_t size);
