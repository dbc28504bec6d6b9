/* When this process began, by the clock that files are stamped with. A source file that was written later
 * may not be the one that the process loaded. Thread-safe; it keeps errno. */
#pragma once

#include <stdint.h>

/* Nanoseconds of CLOCK_REALTIME, up to a clock tick late. Without /proc, it is the present. */
uint64_t process_start_time(void);
