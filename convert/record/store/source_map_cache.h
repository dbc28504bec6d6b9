/* Copies source maps into the recording, so that it converts the same after they have been replaced. It reads
 * the journals of V8's agents as they grow, and looks for each script's map as soon as it learns of the
 * script. Files are opened with the rights of the process that names them. */
#pragma once

#include "common/base/intern.h"
#include "common/base/warnings.h"
#include "convert/record/store/folder.h"

struct followed_journal;

/* Zero it, and set the first three fields. */
struct source_map_cache {
	const struct folder *folder;
	struct warnings *warnings;
	const struct folder *agents_folder; /* where the journals are */
	VECTOR(struct followed_journal) journals;
	struct intern_table identities;
	VECTOR(char *) copies; /* by the identity's id: the path of a file's first copy, or NULL */
	bool is_behind;        /* its time ran out before it had read all of the journals */
};

/* `dump_name` is in the folder, with its journal beside it. */
void source_map_cache_follow(struct source_map_cache *cache, int32_t pid, const char *dump_name);
/* Works for a few milliseconds. True if there is more to do. */
bool source_map_cache_work(struct source_map_cache *cache);
void source_map_cache_free(struct source_map_cache *cache);
