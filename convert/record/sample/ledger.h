/* Makes the weights of a CPU-time recording add up to the CPU time that the kernel accounted.
 *
 * The ledger keeps an account for each thread and each process: the CPU time that it has used, and the weight
 * of its samples so far. The difference is what it is "owed". A small remainder, such as a thread's
 * unfinished last period, is added to the thread's last sample. Any other time that no sample has seen
 * becomes a sample of its own, whose stack is one labelled frame. Timer samples are right only on average, so
 * their errors are evened out across the process.
 *
 * Samples of other events pass through unchanged. A ledger must not be moved. */
#pragma once

#include "convert/record/store/made_records.h"
#include "convert/record/store/recording.h"

struct ledger {
	struct recording *recording; /* the sampler sets it before the first sample */
	uint64_t event_id;
	uint64_t period; /* 0 if the event is not all of the CPU time */
	uint64_t tick, processors;
	bool uses_perf;                    /* then it is told of each run and each exit */
	bool sees_kernel;                  /* through perf events */
	struct int_map processes, threads; /* to their accounts */
	uint64_t paid;                     /* the weights of all samples */
	int32_t command;
	uint64_t time_before_command; /* of this process's earlier children */
	uint64_t pass, next_review;
	uint64_t latest_loss; /* when a ring was last full */
	uint64_t loss_pass;   /* and in which pass */
	struct buffer scratch;
};

void ledger_init(struct ledger *ledger, const struct recorded_event *event, bool uses_perf);
/* Accounts for the CPU time of this child and of all its descendants, even those that no sampler reaches. */
void ledger_follow_command(struct ledger *ledger, int32_t pid);
/* For a process that was running before the recording: its time counts from now on. */
void ledger_join(struct ledger *ledger, int32_t pid);
/* Records whether the process's agent takes timer samples from now on. */
void ledger_note_timers(struct ledger *ledger, int32_t pid, bool has_timers);
bool ledger_has_timers(const struct ledger *ledger, int32_t pid);
/* The CPU time that a thread has used during the recording, as reported to ledger_note_run. */
uint64_t ledger_age(const struct ledger *ledger, int32_t tid);
void ledger_note_run(struct ledger *ledger, int32_t pid, int32_t tid, uint64_t end, uint64_t length);
void ledger_note_exit(struct ledger *ledger, int32_t tid, uint64_t time);
void ledger_note_throttle(struct ledger *ledger, int32_t tid);
void ledger_note_loss(struct ledger *ledger);

/* A sample with less than the ordinary period comes from fine_sampling.h. Those are thinned out to about one
 * for each ordinary period, which gets their summed weight. */
void ledger_add_perf_sample(struct ledger *ledger, const struct perf_record *record,
                            const struct perf_sample *sample);
void ledger_add_timer_sample(struct ledger *ledger, const struct timed_sample *timed);

/* Call after each pass over the samplers. */
void ledger_end_pass(struct ledger *ledger);
/* Writes out the samples that are still held, and labels all time that is still owed. Call it as soon as
 * sampling has ended. */
void ledger_finish(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
