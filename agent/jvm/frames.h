/* The shapes of HotSpot's frames on the host. A file that is named for the architecture implements these.
 * Thread-safe. */
#pragma once

#include "common/jit/records.h"
#include "common/vm/hotspot/hotspot_code.h"

/* Whether a stub begins by saving the frame pointer and setting it. */
bool stub_enters_frame(const struct code_load *load);
struct hotspot_frame_slots interpreter_frame_slots(const struct hotspot *vm);
