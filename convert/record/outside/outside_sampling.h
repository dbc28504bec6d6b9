/* The outside agent's work: samples of the running threads at a regular rate, and answers to the recorder's
 * questions about blocked ones. It must not be moved. */
#pragma once

#include "convert/record/outside/sample_channel.h"
#include "convert/record/outside/stack_reader.h"

struct outside_sampling {
	struct stack_reader reader;
	struct busy_threads threads;
	struct sample_channel channel;
	uint64_t period; /* 0 if CPU time is not sampled */
	int questions;   /* the socket of blocked_threads.h, or -1 */

	uint64_t interval; /* between two looks; longer than the period if those are costly */
	size_t awaited_stops;
	struct outside_thread *held; /* whose sample is to be completed, or NULL */
	struct timer_sample sample;
};

/* Returns once the recorder hangs up, or the process is gone. No thread is traced by then. */
void outside_sampling_run(struct outside_sampling *sampling, int recorder);
