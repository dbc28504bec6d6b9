/* The process's jitdump, journal and, on request, perf map.
 *
 * Every function is thread-safe and keeps errno. A forked child gets files of its
 * own when it first writes. After any failure, or at the size cap, the writer says so in one line on standard
 * error and ignores all later calls. Whenever it stops before its runtime does, the journal says when and
 * why, since from then on other code may take the place of what the files describe. */
#pragma once

#include "agent/core/options.h"
#include "agent/core/records.h"
#include "common/control/message.h"

/* False if the files cannot be made, or are being written already. */
bool writer_start(const struct agent_options *options, enum journal_runtime runtime);
/* The same, into a recorder's files, of which it takes those that it keeps. A forked child writes nothing
 * then. */
bool writer_start_in(const struct agent_options *options, enum journal_runtime runtime,
                     struct control_files *files);
/* Goes on in a recorder's files, after starting in files that had no spools. They get a copy of those. */
void writer_move_to(struct control_files *files);
/* True if the host has closed a descriptor of the files. The writer then stops without a word. */
bool writer_has_lost_files(void);
/* Call now and then while writing for a recorder, in case both are killed at once. */
void writer_flush(void);
void writer_stop(void);
/* The same when the runtime ends, so that all code stays as the files have it. */
void writer_finish(void);
/* Gives the latest dump's path, and returns how many bytes went to it and its companions. */
uint64_t writer_describe(char *dump_path, size_t size);
/* Lets a caller skip work whose result would be ignored. */
bool writer_is_active(void);

/* Returns the load's index, for writer_move. `records` may be NULL, or hold journal records that go out in
 * the same write as the load's own; it is emptied. */
uint64_t writer_load(const struct code_load *load, struct buffer *records);
/* Indexes only grow, from one set of files to the next too. */
uint64_t writer_next_index(void);
void writer_move(uint64_t from, uint64_t to, uint64_t size, uint64_t index);
void writer_unload(const void *start);
/* One JOURNAL_FACTS record. */
void writer_facts(const struct journal_fact *facts, size_t count);
/* Appends whole records to the journal, and empties the buffer. */
void writer_journal(struct buffer *records);
/* The same, and the one function that is async-signal-safe. A failure is reported by the next
 * writer_flush. */
void writer_journal_from_handler(struct buffer *records);
