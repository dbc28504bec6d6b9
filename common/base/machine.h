/* The processor that this build runs on. Test these with `if` where both branches compile everywhere. */
#pragma once

#include <elf.h>

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#else
#error "only x86-64 and aarch64 are supported: docs/architecture.md tells how to add another"
#endif

/* The one whose registers, frames and instructions are understood. */
#define HOST_IS_X86_64 (HOST_MACHINE == EM_X86_64)
