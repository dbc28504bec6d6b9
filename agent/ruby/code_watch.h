/* Notices the code that YJIT and ZJIT write, whenever they are enabled, and without any option of theirs.
 * They make a page writable to write to it, and executable afterwards: what has changed in between is the new
 * code. Thread-safe. */
#pragma once

#include "agent/ruby/host.h"

/* `host` must stay valid. Costs nothing while the writer is idle. */
void code_watch_install(const struct ruby_host *host);
/* Reports the generated code that exists. Nothing tells any more which method it is of. */
void code_watch_report_existing(void);
