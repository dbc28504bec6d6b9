/* Starts the agent, if the process has a CPython. It also runs as jitagent.python.so is loaded, and may be
 * called again. */
#pragma once

__attribute__((visibility("default"), constructor)) void jitagent_python_start(void);
