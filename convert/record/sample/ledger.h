/* Makes the weights of a recording of CPU time add up to what the kernel accounted.
 *
 * Every sample passes through the ledger, which sets it against the time that its thread and its process have
 * used. What is left of a thread's last period goes to its last sample. Any other time that no sample has
 * seen becomes a sample of its own, with a mark for a stack. Timers' samples are right only on average, so
 * their process's account nets them out. For other events the ledger passes samples on as they are. It must
 * not be moved. */
#pragma once

#include "convert/record/store/made_records.h"
#include "convert/record/store/recording.h"

struct ledger {
	struct recording *recording; /* the sampler sets it before the first sample */
	uint64_t event_id;
	uint64_t period;                   /* 0 if the event is not all of the CPU time */
	bool uses_perf;                    /* then it is told of each run and each exit */
	bool sees_kernel;                  /* through perf events */
	struct int_map processes, threads; /* to their accounts */
	uint64_t paid;                     /* the weights of all samples */
	int32_t command;
	uint64_t
		time_before_command; /* of the children that this process had before it became the recorder */
	uint64_t pass, next_review;
	uint64_t latest_loss; /* when a ring was last full */
	struct buffer scratch;
};

void ledger_init(struct ledger *ledger, const struct recorded_event *event, bool uses_perf);
/* The time of this child and of all that it starts is owed, also where no sampler reaches. */
void ledger_follow_command(struct ledger *ledger, int32_t pid);
/* For a process that was running before the recording: its time counts from now on. */
void ledger_join(struct ledger *ledger, int32_t pid);
/* The process's agent takes samples by timer from now on, or no longer does. */
void ledger_note_timers(struct ledger *ledger, int32_t pid, bool has_timers);
bool ledger_has_timers(const struct ledger *ledger, int32_t pid);
/* How long a thread has run during the recording, by ledger_note_run. */
uint64_t ledger_age(const struct ledger *ledger, int32_t tid);
void ledger_note_run(struct ledger *ledger, int32_t pid, int32_t tid, uint64_t length);
void ledger_note_exit(struct ledger *ledger, int32_t tid, uint64_t time);
void ledger_note_throttle(struct ledger *ledger, int32_t tid);
void ledger_note_loss(struct ledger *ledger);

/* One with less than the ordinary period is from fine_sampling.h. About one for each period is kept of those.
 */
void ledger_add_perf_sample(struct ledger *ledger, const struct perf_record *record,
                            const struct perf_sample *sample);
void ledger_add_timer_sample(struct ledger *ledger, const struct timed_sample *timed);

/* Call after each pass over the samplers. */
void ledger_end_pass(struct ledger *ledger);
/* Settles every account. Call as soon as sampling has ended. */
void ledger_finish(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
