/* V8 tells the closures of a reaction apart by their builtins' numbers, which it does not export. Here they
 * are told by what their contexts hold. */
#include "common/vm/v8/v8_awaits.h"

#include "common/vm/v8/v8_scripts.h"

enum { WORD = 8, MOST_STEPS = 1024, CLOSURE_TYPES = 18 };
enum { PROMISE_REACTIONS = 24, PROMISE_FLAGS = 32, PROMISE_STATUS_MASK = 3, CAPABILITY_PROMISE = 8 };
/* These follow the version's `reaction_start`. */
enum { REACTION_NEXT = 0, REACTION_FULFILLED = 16, TASK_HANDLER = 16, REACTION_OR_TASK_RESULT = 24 };
enum { GENERATOR_CLOSURE = 24, GENERATOR_RECEIVER = 40, GENERATOR_OFFSET = 48, GENERATOR_STATE = 64 };
enum { GENERATOR_PROMISE_OR_QUEUE = 80, GENERATOR_IS_EXECUTING = -2, REQUEST_PROMISE = 32 };
enum { CONTEXT_LENGTH = 8, CONTEXT_SLOTS = 16 };
/* The slots of the contexts of an await, of a function that resolves a promise, and of an element of
 * Promise.all. The second is longer than that of a `finally`, which may have a promise there too. */
enum { AWAIT_GENERATOR = 2, RESOLVED_PROMISE = 2, LEAST_RESOLVER_SLOTS = 4, ELEMENT_CAPABILITY = 3 };

/* 0 unless the value is a closure of one of V8's builtins. */
static uint64_t builtin_context(const struct v8 *vm, uint64_t closure)
{
	struct v8_script script;
	uint32_t variant = v8_instance_type(vm, closure) - vm->types[V8_CLOSURE];
	uint64_t function = variant < CLOSURE_TYPES ? v8_closure_function(vm, closure) : 0;
	return function && !v8_function_script(vm, function, &script)
	               ? v8_field(vm, closure, vm->closure_function + WORD)
	               : 0;
}

static int32_t slot_count(const struct v8 *vm, uint64_t context)
{
	return context ? v8_small_integer(v8_field(vm, context, CONTEXT_LENGTH)) : 0;
}

static uint64_t slot(const struct v8 *vm, uint64_t context, int32_t index)
{
	return index < slot_count(vm, context) ? v8_field(vm, context, CONTEXT_SLOTS + index * WORD) : 0;
}

static uint64_t awaiting_generator(const struct v8 *vm, uint64_t context)
{
	uint64_t value = slot(vm, context, AWAIT_GENERATOR);
	return v8_is(vm, value, V8_ASYNC_FUNCTION) || v8_is(vm, value, V8_ASYNC_GENERATOR) ? value : 0;
}

/* An async generator works for the first request in its queue. */
static uint64_t promise_of_generator(const struct v8 *vm, uint64_t generator)
{
	uint64_t value = v8_field(vm, generator, GENERATOR_PROMISE_OR_QUEUE);
	return v8_is(vm, value, V8_ASYNC_GENERATOR_REQUEST) ? v8_field(vm, value, REQUEST_PROMISE) : value;
}

static uint64_t promise_of_result(const struct v8 *vm, uint64_t value)
{
	return v8_is(vm, value, V8_PROMISE_CAPABILITY) ? v8_field(vm, value, CAPABILITY_PROMISE) : value;
}

static uint64_t reaction_field(const struct v8 *vm, uint64_t object, unsigned offset)
{
	return v8_field(vm, object, vm->version->reaction_start + offset);
}

bool v8_awaits_start(struct v8_awaits *awaits, const struct v8 *vm, const struct v8_roots *roots,
                     uint64_t isolate, uint64_t *receiver)
{
	uint64_t task = memory_word(vm->memory, isolate + roots->scripts + vm->version->microtask_root);
	*awaits = (struct v8_awaits){vm};
	*receiver = 0;
	if (!v8_is(vm, task, V8_FULFILLED_TASK) && !v8_is(vm, task, V8_REJECTED_TASK))
		return false;
	uint64_t generator =
		awaiting_generator(vm, builtin_context(vm, reaction_field(vm, task, TASK_HANDLER)));
	if (!generator) {
		awaits->promise = promise_of_result(vm, reaction_field(vm, task, REACTION_OR_TASK_RESULT));
	} else if (v8_small_integer(v8_field(vm, generator, GENERATOR_STATE)) == GENERATOR_IS_EXECUTING) {
		awaits->promise = promise_of_generator(vm, generator);
		*receiver = v8_field(vm, generator, GENERATOR_RECEIVER);
	}
	return true;
}

/* 0 if the promise is settled, or has no reaction or several. */
static uint64_t only_reaction(const struct v8 *vm, uint64_t promise)
{
	if (!v8_is(vm, promise, V8_PROMISE) ||
	    (v8_small_integer(v8_field(vm, promise, PROMISE_FLAGS)) & PROMISE_STATUS_MASK))
		return 0;
	uint64_t reaction = v8_field(vm, promise, PROMISE_REACTIONS);
	return v8_is(vm, reaction, V8_PROMISE_REACTION) && !reaction_field(vm, reaction, REACTION_NEXT)
	               ? reaction
	               : 0;
}

/* The promise that a reaction goes on to settle, if it is no await. Promise.any and race resolve theirs at
 * once. */
static uint64_t next_promise(const struct v8 *vm, uint64_t reaction, uint64_t context)
{
	if (v8_is(vm, slot(vm, context, ELEMENT_CAPABILITY), V8_PROMISE_CAPABILITY))
		return promise_of_result(vm, slot(vm, context, ELEMENT_CAPABILITY));
	if (slot_count(vm, context) >= LEAST_RESOLVER_SLOTS &&
	    v8_is(vm, slot(vm, context, RESOLVED_PROMISE), V8_PROMISE))
		return slot(vm, context, RESOLVED_PROMISE);
	return promise_of_result(vm, reaction_field(vm, reaction, REACTION_OR_TASK_RESULT));
}

/* A suspended generator has its offset as the interpreter does, counted from the tagged pointer. */
static bool read_call(const struct v8 *vm, uint64_t generator, struct v8_async_call *call)
{
	*call = (struct v8_async_call){v8_closure_function(vm, v8_field(vm, generator, GENERATOR_CLOSURE)),
	                               v8_field(vm, generator, GENERATOR_RECEIVER),
	                               v8_small_integer(v8_field(vm, generator, GENERATOR_OFFSET)) -
	                                       (vm->version->bytecode_data - V8_POINTER_TAG)};
	return call->function && call->bytecode_offset >= 0 &&
	       v8_small_integer(v8_field(vm, generator, GENERATOR_STATE)) >= 0;
}

bool v8_awaits_next(struct v8_awaits *awaits, struct v8_async_call *call)
{
	const struct v8 *vm = awaits->vm;
	for (uint64_t reaction;
	     awaits->steps++ < MOST_STEPS && (reaction = only_reaction(vm, awaits->promise));) {
		uint64_t context = builtin_context(vm, reaction_field(vm, reaction, REACTION_FULFILLED)),
			 generator = awaiting_generator(vm, context);
		awaits->promise =
			generator ? promise_of_generator(vm, generator) : next_promise(vm, reaction, context);
		if (generator) {
			awaits->is_uncertain = !read_call(vm, generator, call);
			return !awaits->is_uncertain;
		}
	}
	return false;
}
