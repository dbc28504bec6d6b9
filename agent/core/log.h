/* The only messages that agents print: single lines on standard error. Thread-safe, and errno is kept. */
#pragma once

__attribute__((format(printf, 1, 2))) void agent_log(const char *format, ...);
