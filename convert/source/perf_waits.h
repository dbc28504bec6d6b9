/* Which of a perf.data's events are about waits, and what their samples mean. For perf_translation.c. */
#pragma once

#include "convert/source/perf_translation.h"

enum wait_encoding perf_wait_encoding(const struct perf_header *header, const struct perf_event *event);
/* Brings the fields of a sample into their usual places, before those are translated. */
void perf_wait_unpack(enum wait_encoding encoding, struct perf_sample *fields);
/* Completes the translator's record, which is a sample. */
void perf_wait_translate(struct perf_translator *translator, enum wait_encoding encoding);
