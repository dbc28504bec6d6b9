/* A walk as gdb's unwinder and frame filter need it: a JSON array of machine frames, leaf first.
 *
 * Each has `registers`, those known, by name; `start`, where its symbol begins if it is in generated code,
 * else 0; `end`, its CFA; and `frames`, the managed frames that are in it or, in native code, come right
 * before it. Each of those has `name`, `file` (or ""), `line` (or 0), `remark`, `is_inlined` and
 * `is_c_function`. All text is fit to
 * print. */
#pragma once

#include "convert/backtrace/backtrace.h"

void put_machine_frames(struct buffer *out, struct inspection *inspection, struct backtrace *backtrace);
