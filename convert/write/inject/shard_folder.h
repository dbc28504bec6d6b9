/* The folder of ELF files that goes with an injected recording. Like the recording, it is made under a
 * temporary name, and replaces an earlier one only when it is whole. */
#pragma once

#include "convert/io/output.h"

struct shard_folder {
	char *path;         /* absolute: where the files will be */
	char *working_path; /* where they are now; NULL after the commit */
	bool is_unique;     /* the name is new, so there is nothing to replace */
	struct error *error;
};

/* OUTPUT.jit; for a pipe, a new folder in the current one. */
struct error *shard_folder_open(struct shard_folder *folder, const struct output *output);
/* A file's final path, for the caller to free. */
char *shard_folder_file(const struct shard_folder *folder, uint32_t number);
/* A failure is kept for the commit to report. */
void shard_folder_write(struct shard_folder *folder, uint32_t number, const struct buffer *image);
struct error *shard_folder_commit(struct shard_folder *folder);
/* Removes whatever was not committed. Safe on a zeroed folder. */
void shard_folder_close(struct shard_folder *folder);
