/* What Node's threads wait for. An event loop with nothing to do waits in libuv, with no JavaScript on its
 * stack. */
#include "convert/symbol/wait_rules.h"

const struct wait_rules v8_wait_rules = {
	.kinds[WAIT_GC] = TEXT_LIST("v8::internal::Heap::*Garbage*", "v8::internal::*Collector::*",
                                    "v8::internal::*Safepoint*", "v8::internal::CollectionBarrier::*",
                                    "v8::internal::*Sweeper::*"),
	.timed_sleeps = TEXT_LIST("v8::internal::FutexEmulation::*Wait*", "*AtomicsWait*"),
	.modules = TEXT_LIST("node", "nodejs", "libnode.so*", "libuv.so*"),
};
