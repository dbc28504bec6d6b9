/* The folder that a recording goes into. It is private to its owner, since code and stack copies can hold
 * secrets. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

#define DEFAULT_RECORDING "jitstack.rec"

struct folder {
	char *path;      /* absolute */
	char *held_path; /* for writing: it leads here even if `path` is renamed, or swapped for a link */
	int fd;
	char *earlier; /* where the recording that had this name is now, or NULL */
	bool is_new;
};

/* Takes an empty folder, or makes one. A recording that is there is renamed to PATH.1, or the next free
 * number; anything else is refused. */
struct error *folder_create(struct folder *folder, const char *path);
/* Makes a subfolder, which is not locked and has no earlier one. Close it either way. */
struct error *folder_create_inner(struct folder *inner, const struct folder *folder, const char *name);
/* A new file in it, open for reading and writing; or -1. */
int folder_create_file(const struct folder *folder, const char *name);
/* True if a copy of `size` bytes still leaves room on the disk for samples, which matter more. Otherwise sets
 * errno. */
bool folder_has_room(const struct folder *folder, uint64_t size);
/* Empties the folder, and puts back what was there. */
void folder_discard(struct folder *folder);
void folder_close(struct folder *folder);
