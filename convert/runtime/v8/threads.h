/* The names of Node's threads in a core or a live process. */
#pragma once

#include "common/vm/v8/v8_objects.h"
#include "convert/space/vm/vm_reader.h"

/* Adds nothing for another program that embeds V8. */
void v8_describe_threads(struct vm_reader *reader, const struct v8_version *version,
                         struct thread_notes *notes);
