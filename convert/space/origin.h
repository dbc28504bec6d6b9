/* Where a recording or a snapshot was made, and where its files may be now. Shared by everything that looks
 * for one. */
#pragma once

#include <stdbool.h>

#include "common/base/warnings.h"
#include "convert/read/provenance.h"

/* What the user says. */
struct search_options {
	VECTOR(const char *) jit_dirs;
	const char *symfs; /* or NULL */
};

struct origin {
	const struct search_options *search;
	const char *folder; /* the recording's own */
	struct provenance *provenance;
	struct warnings *warnings;
};

struct path_list {
	char **items;
	size_t count, capacity;
};

/* Takes the path over, unless the list has it already. */
void path_list_add(struct path_list *list, char *path);
void path_list_free(struct path_list *list);
/* The paths with commas between them, for the caller to free. */
char *path_list_join(const struct path_list *list);

/* Whether the recording comes from this machine, and from the kernel release that runs now. */
bool origin_is_this_host(const struct origin *origin);
bool origin_is_this_kernel(const struct origin *origin);
/* Whether samples are stamped with CLOCK_MONOTONIC, as `perf record -k 1` does. */
bool origin_has_monotonic_clock(const struct origin *origin);
/* Adds the places that a file of process `pid` may be seen from here, the likeliest first. */
void origin_add_views(const struct origin *origin, int32_t pid, const char *path, struct path_list *list);
/* ROOT/.build-id/xx/yyyySUFFIX, for the caller to free. */
char *build_id_path(const char *root, const struct build_id *id, const char *suffix);
/* A file in perf's build-ID cache, for the caller to free. */
char *build_id_cache_path(const struct build_id *id, const char *name);
