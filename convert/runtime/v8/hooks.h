/* The functions in V8's struct runtime. convert/space/runtime.h gives their contracts. */
#pragma once

#include "convert/space/vm/vm_reader.h"
#include "convert/symbol/names.h"
#include "convert/unwind/stepper.h"

struct vm_reader *v8_reader_open(struct snapshot_memory *memory, struct warnings *warnings);
enum step_result step_v8(struct step *step);
bool v8_parse_name(const char *name, struct intern_table *strings, struct frame *frame);
bool v8_parse_builtin_symbol(const char *symbol, struct intern_table *strings, struct frame *frame);
void v8_adjust_method_frame(const struct method *method, struct intern_table *strings, struct frame *frame);
extern const struct side_stack_kind v8_async_callers;
bool v8_resumes_async_call(const struct code *code);
