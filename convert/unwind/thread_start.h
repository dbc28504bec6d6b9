/* Recognises the outermost frame of a thread in a C library that has no call frame information to mark it, as
 * musl has none. That frame calls the thread's function through a pointer, and passes the result straight on
 * to what ends the thread. It never returns, so running ahead finds no caller either. */
#pragma once

#include "convert/arch/architecture.h"
#include "convert/space/process.h"

/* The place is that of a call's last byte. It searches the file's symbols, so keep the answer. */
bool is_thread_start(const struct architecture *architecture, const struct place *place);
