/* Reads the core of a process, as the kernel or a debugger writes it. */
#pragma once

#include "convert/read/snapshot/snapshot.h"

/* A core that is cut short gives a warning, and what it has. Free the snapshot either way. */
struct error *core_open(struct snapshot *snapshot, const char *path, struct warnings *warnings);
