/* The functions in HotSpot's struct runtime. convert/space/runtime.h gives their contracts. */
#pragma once

#include "convert/space/vm/vm_reader.h"
#include "convert/symbol/names.h"
#include "convert/unwind/stepper.h"

struct vm_reader *hotspot_reader_open(struct snapshot_memory *memory, struct warnings *warnings);
enum step_result step_hotspot(struct step *step);
bool jvm_parse_name(const char *name, struct intern_table *strings, struct frame *frame);
void jvm_add_heap_frames(struct process *process, const struct heap_frame *frames, size_t count,
                         struct physical_stack *stack);
