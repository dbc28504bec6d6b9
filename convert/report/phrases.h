/* What the report, the annotation and the comparison say in the same words. The caller frees each text. */
#pragma once

#include "convert/analysis/breakdown.h"
#include "convert/analysis/tally.h"
#include "convert/write/json_stream.h"

/* Such as "780 samples of cpu-clock, 3.92 s of CPU time". */
char *describe_samples(const struct profile *profile, const struct tally *tally);
/* "FILE:LINE", with the file relative to the current folder if it is below it. The line may be 0. */
char *describe_place(const struct profile *profile, uint32_t file, uint32_t line);
/* Where it is defined, or its library. */
char *describe_origin(const struct profile *profile, const struct function *function);
/* Such as "c2 91%, interpreted 9%". */
char *describe_tiers(const struct profile *profile, struct tier_counts tiers);
/* The title of a column for waits or memory beside those of another event, such as "Waiting"; NULL for other
 * events. Do not free it. */
const char *side_column_title(const struct tally *tally);
/* Such as "lock 80%, sleep 20%": its largest parts. */
char *describe_breakdown(const struct breakdown *breakdown);

/* The members that say which function an object is about. */
void json_put_function(struct json_stream *json, const struct profile *profile, uint32_t function);
/* Writes a weight as a number of whole samples and, if the input has weights, also as the weight itself. */
void json_put_weight(struct json_stream *json, const char *samples_key, const char *weight_key,
                     uint64_t weight, const struct tally *tally);
/* The members that say what was counted. */
void json_put_totals(struct json_stream *json, const struct profile *profile, const struct tally *tally);
