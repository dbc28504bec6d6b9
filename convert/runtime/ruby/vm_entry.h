/* Finds rb_vm_exec, by which C code enters Ruby's interpreter, also in a build that has no symbol for it. */
#pragma once

#include "convert/read/function_table.h"

/* `eval_main` is where the exported rb_iseq_eval_main is in the file. Empty if it cannot be found. */
struct file_span cruby_find_entry(const struct elf_file *file, uint64_t eval_main);
