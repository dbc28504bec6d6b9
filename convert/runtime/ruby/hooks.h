/* The functions in CRuby's struct runtime. Their contracts are in convert/space/runtime.h and
 * convert/unwind/side_stack.h. */
#pragma once

#include "convert/symbol/frame.h"
#include "convert/unwind/side_reader.h"
#include "convert/unwind/stepper.h"

enum step_result step_cruby(struct step *step);
struct frame ruby_name_frame(const struct physical_frame *physical, struct intern_table *strings);
struct file_span cruby_find_entry(const struct elf_file *file, uint64_t eval_main);
struct side_reader *ruby_contexts_open(struct snapshot_memory *memory, struct warnings *warnings);

/* A frame's name, without the parts that change at each boot. */
uint32_t ruby_intern_stable_name(struct intern_table *strings, const char *name);
