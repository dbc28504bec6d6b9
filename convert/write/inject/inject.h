/* perf inject's job: copies a recording, adding what stock perf needs to name its JIT code. */
#pragma once

#include "convert/resolve/session.h"
#include "convert/write/inject/shard_folder.h"

struct inject_totals {
	size_t functions, shards;
};

/* Reads the session to its end. The caller commits the output and the folder. */
struct error *inject(struct session *session, struct output *output, struct shard_folder *folder,
                     struct inject_totals *totals);
