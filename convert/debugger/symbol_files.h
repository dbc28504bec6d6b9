/* ELF files that tell a debugger of generated code: its symbols, lines, inlined functions and frames.
 *
 * A debugger takes long over each file, and long over each method in one. So a file covers a megabyte of
 * addresses, and its name changes with what is there: only those parts are written and loaded again. */
#pragma once

#include "convert/backtrace/inspection.h"

/* Writes those that `folder` lacks, and appends the name of each current one, a line each. Failures become
 * the inspection's warnings. */
void write_symbol_files(struct inspection *inspection, const char *folder, struct buffer *names);
