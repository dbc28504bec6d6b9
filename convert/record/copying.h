/* Copying between files, inside the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Copies bytes to the same offset in another file. Sets errno if it fails. */
bool copy_range(int from, int to, uint64_t offset, uint64_t size);
