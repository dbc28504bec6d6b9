/* Whether a HotSpot JVM allows attaching. One that does not answers SIGQUIT with a thread dump in its output.
 *
 * Its options do not settle this: they may come from files that have changed since. So the JVM's own word
 * counts, in hsperfdata or else in its memory. */
#pragma once

#include "convert/record/target.h"

/* NULL only if it is known to allow it. Call once the JVM has read its options. */
struct error *jvm_check_consent(const struct target *target);
/* Whether it starts its listener anew if the socket has been deleted, as JDK 14 and later updates of the
 * older ones do. */
bool jvm_can_restart_listener(const struct target *target);
