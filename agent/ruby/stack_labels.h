/* Finds a sample's labels on its Ruby stack, where the gem's Jitstack.with_labels keeps them. So they belong
 * to the fiber, survive a fork, end with any exit from the block, and are there after an attach.
 * Async-signal-safe. */
#pragma once

#include "common/vm/cruby/cruby_frames.h"

#define LABEL_HOLDER "Jitstack.hold_labels"

enum { MOST_LABEL_HOLDERS = 32 };

/* The frames of LABEL_HOLDER in one stack, innermost first. A zeroed list is empty. */
struct stack_labels {
	uint64_t lists[MOST_LABEL_HOLDERS];
	size_t count;
};

/* The frame must have yielded. Before that, generated code may not have stored its variable. */
void stack_labels_add(struct stack_labels *labels, const struct cruby *vm, const struct cruby_frame *holder);
/* The number of the set; see labels.h. `text` is only room to work in. */
uint32_t stack_labels_set(const struct stack_labels *labels, const struct cruby *vm, struct buffer *text);
