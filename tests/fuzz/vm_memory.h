/* The target for a VM's memory. It reads the stacks of real, stopped processes, whose ids are in
 * $JITSTACK_FUZZ_PIDS, and its input says which words of their memory seem to be overwritten, and how. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int fuzz_vm_memory(const uint8_t *bytes, size_t size);
