/* Copying between files, inside the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Copies bytes to the same offset in another file. Sets errno if it fails. */
bool copy_range(int from, int to, uint64_t offset, uint64_t size);
/* The first `size` bytes into an empty file, which then takes no more room than the original. */
bool copy_with_holes(int from, int to, uint64_t size);
