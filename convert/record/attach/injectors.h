/* For each runtime: whether a process is one, and loading the agent into it, paused. `library` is a path of
 * the process's own. */
#pragma once

#include "convert/record/target.h"

bool is_jvm(const struct target *target);
struct error *inject_into_jvm(const struct target *target, const char *library);

bool is_node(const struct target *target);
struct error *inject_into_node(const struct target *target, const char *library);

bool is_ruby(const struct target *target);
struct error *inject_into_ruby(const struct target *target, const char *library);
