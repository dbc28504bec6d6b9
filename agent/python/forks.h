/* Follows Python across its forks. */
#pragma once

#include <link.h>

/* `go_on` is called once in each child that goes on as Python, and never in one that only calls exec. */
void forks_watch(const struct dl_phdr_info *python, void (*go_on)(void));
/* Call in each forked child. Async-signal-safe. */
void forks_note_child(void);
