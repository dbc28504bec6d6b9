/* The process's jitdump, journal and, on request, perf map.
 *
 * Every function is thread-safe and keeps errno. A forked child gets files of its
 * own when it first writes. After any failure, or at the size cap, the writer says so in one line on standard
 * error and ignores all later calls. Whenever it stops before its runtime does, the journal says when and
 * why, since from then on other code may take the place of what the files describe. */
#pragma once

#include "agent/core/options.h"
#include "common/control/message.h"
#include "common/jit/records.h"

/* Creates the files and starts writing. Returns false if they cannot be created, or the writer is already
 * active. */
bool writer_start(const struct agent_options *options, enum journal_runtime runtime);
/* Like writer_start, but writes into a recorder's files, and removes from `files` the descriptors that it
 * keeps. A forked child then writes nothing. */
bool writer_start_in(const struct agent_options *options, enum journal_runtime runtime,
                     struct control_files *files);
/* Switches to a recorder's files after starting in files that had no spools. What was written so far is
 * copied over. */
void writer_move_to(struct control_files *files);
/* True if the host has closed one of the files' descriptors. The writer then stops, and prints no message. */
bool writer_has_lost_files(void);
/* Writes out the spools. Call it regularly while writing for a recorder, in case both processes are killed at
 * once. */
void writer_flush(void);
void writer_stop(void);
/* Like writer_stop, for when the runtime exits. No code is replaced after that, so the files stay valid to
 * the end. */
void writer_finish(void);
/* Gives the latest dump's path, and returns how many bytes went to it and its companions. */
uint64_t writer_describe(char *dump_path, size_t size);
/* False if calls are being ignored, so that a caller can skip the work of preparing them. */
bool writer_is_active(void);
/* True if only jitstack will read the files, so that what is for other readers of a jitdump may be left out.
 */
bool writer_is_for_recorder(void);

/* Returns the load's index, for writer_move. `records` may be NULL, or hold journal records that go out in
 * the same write as the load's own; it is emptied. */
uint64_t writer_load(const struct code_load *load, struct buffer *records);
/* The index that the next load will get. Indexes only grow, even from one set of files to the next. */
uint64_t writer_next_index(void);
void writer_move(uint64_t from, uint64_t to, uint64_t size, uint64_t index);
void writer_unload(const void *start);
/* What the runtime calls a thread from now on, in place of the kernel's 15 bytes. An empty name brings the
 * kernel's back. Each new set of files needs the names again. */
void writer_thread_name(int32_t tid, const char *name);
/* One JOURNAL_FACTS record. */
void writer_facts(const struct journal_fact *facts, size_t count);
/* Appends whole records to the journal, and empties the buffer. */
void writer_journal(struct buffer *records);
/* Like writer_journal, but async-signal-safe, which no other function here is. A failure is reported by the
 * next writer_flush. */
void writer_journal_from_handler(struct buffer *records);
/* Call with each sample. It gives the recorder the rest of a stack that is deep. Async-signal-safe. */
void writer_copy_deep_stack(uint64_t sp);
/* Once the recorder has found a deep stack, calls `take_signals`, and tells the recorder if that succeeds. */
void writer_serve_deep_stacks(bool (*take_signals)(void));
/* Calls `forget` if the recorder has asked for it, and tells the recorder when that was. It may be NULL. */
void writer_serve_forgetting(void (*forget)(void));
