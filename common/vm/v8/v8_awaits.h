/* The async functions that wait for the running microtask, as V8 finds them for Error.stack. From the task's
 * promise, each promise's one reaction leads to the function that awaits it, and on to that function's
 * promise. The walk also passes through `then`, Promise.all and the like. Async-signal-safe if the memory is.
 */
#pragma once

#include "common/vm/v8/v8_roots.h"

struct v8_async_call {
	uint64_t function, receiver; /* a SharedFunctionInfo, and `this` */
	int32_t bytecode_offset;     /* of its await */
};

struct v8_awaits {
	const struct v8 *vm;
	uint64_t promise;
	unsigned steps;
	bool is_uncertain; /* something was not what V8 keeps there, so what was found must not be used */
};

/* False unless the isolate runs a promise's reaction. If that has resumed an async function, `*receiver` is
 * the function's `this`, and else 0. */
bool v8_awaits_start(struct v8_awaits *awaits, const struct v8 *vm, const struct v8_roots *roots,
                     uint64_t isolate, uint64_t *receiver);
/* Gives the callers from the innermost outward. */
bool v8_awaits_next(struct v8_awaits *awaits, struct v8_async_call *call);
