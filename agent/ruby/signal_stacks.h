/* Ruby frees a thread's signal stack while the kernel still has it: as the VM is destroyed, and as other
 * threads end. A sample's signal would then write into freed memory, or kill the process. So each thread gets
 * a signal stack of the hook's in place of Ruby's, which lasts as long as the thread. */
#pragma once

#include <link.h>

/* For the calling thread, and those that the VM starts from now on. */
void signal_stacks_replace(const struct dl_phdr_info *vm);
