/* Runs x86-64 code ahead; convert/arch/run_ahead.h explains the idea. */
#pragma once

#include "convert/arch/run_ahead.h"

bool x86_run_ahead(const struct run_ahead *run, const struct registers *start);
