/* The shapes of HotSpot's frames on the host. A file that is named for the architecture implements these, and
 * they are of use only if HOST_CAN_UNWIND. Thread-safe. */
#pragma once

#include "agent/core/records.h"
#include "common/vm/hotspot/hotspot_code.h"

enum frame_style stub_frame_style(const struct code_load *load);
struct hotspot_frame_slots interpreter_frame_slots(const struct hotspot *vm);
