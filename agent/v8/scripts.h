/* Tells the journal about each script, once: a fingerprint of its text, and the text itself if it names a
 * source map. Only V8 has the text of what was compiled in memory, or of a file that has since been replaced.
 * Thread-safe. */
#pragma once

#include "common/vm/v8/v8_scripts.h"

/* Call these on an isolate's thread, before and after its existing code is listed. */
void scripts_begin_listing(const void *isolate);
void scripts_end_listing(void);

/* Call before journalling any function of the script. */
void scripts_journal_once(const struct v8 *vm, const void *isolate, const struct v8_script *script);
