/* The journal, jit-PID.journal: what an agent knows and jitdump cannot say. docs/journal.md gives each
 * record's fields.
 *
 * Records are framed as in jitdump. A reader skips kinds that it does not know, and bytes after the fields
 * that it knows, so both may be added without a new version. Numbers here are stored: never reuse one. */
#ifndef JITSTACK_JOURNAL_H
#define JITSTACK_JOURNAL_H

enum {
	JOURNAL_MAGIC = 0x4C4E4A4A,
	JOURNAL_VERSION = 1,
	JOURNAL_HEADER_SIZE = 32,
};

enum journal_runtime {
	JOURNAL_RUNTIME_OTHER = 0,
	JOURNAL_RUNTIME_JVM = 1,
	JOURNAL_RUNTIME_V8 = 2,
	JOURNAL_RUNTIME_RUBY = 3,
	JOURNAL_RUNTIME_PYTHON = 4,
};

enum journal_record_kind {
	JOURNAL_METHOD = 1,      /* a function's name, file, bytecode and line table */
	JOURNAL_CODE = 2,        /* a load's frame layout and inline tree */
	JOURNAL_UNLOAD = 3,      /* code is gone */
	JOURNAL_FACTS = 4,       /* named numbers that describe the VM */
	JOURNAL_REGIONS = 5,     /* named parts of the interpreter */
	JOURNAL_HANDLE_MOVE = 6, /* the collector has moved a method's bytecode */
	JOURNAL_STACK = 7,       /* a thread's Ruby frames at one instant */
	JOURNAL_END = 8, /* when and why the agent stopped. It comes first, and is filled in at that time */
	JOURNAL_SCRIPT =
		10, /* the fingerprint of a script of V8's, and its text if that names a source map */
	JOURNAL_STACK_BASE = 12,  /* the outermost bytes of a thread's machine stack */
	JOURNAL_THREAD_NAME = 13, /* what the runtime calls a thread */
	JOURNAL_ORIGIN = 14,      /* a jar or directory that classes were loaded from */
	JOURNAL_MAIN_CLASS = 15,  /* the class whose main method the launcher calls */
	JOURNAL_SHARED_STACK =
		16, /* a thread's side stack at one instant, as a frame of JOURNAL_STACK_FRAMES */
	JOURNAL_STACK_FRAMES = 17,     /* frames that stacks share, each with its caller */
	JOURNAL_OBJECT_FATE = 18,      /* what has become of a sampled object that outlived a collection */
	JOURNAL_THINNING = 19,         /* fewer of the sampled objects are tracked */
	JOURNAL_OBJECT_TYPE = 20,      /* of a sampled object that had none yet when it was allocated */
	JOURNAL_OBJECT_IS_MERGED = 21, /* a compiler has folded several lines' allocations into it */
	JOURNAL_LABELS = 22,           /* a set of labels, and its number */
	JOURNAL_LABEL_SWITCH = 23,     /* the set that a thread's samples have from now on */
	JOURNAL_SAMPLE_LABELS = 24,    /* the set that one sample has, and perhaps its thread's name */
};

/* In JOURNAL_LABEL_SWITCH, when labels are no longer followed. */
enum { JOURNAL_EVERY_THREAD = 0 };

enum journal_object_fate {
	JOURNAL_OBJECT_FREED = 1,
	JOURNAL_OBJECT_PROMOTED = 2, /* only a collection of the old generation can judge it */
	JOURNAL_OBJECT_SURVIVED = 3,
};

/* A sampled object's id has a count below this bit, and from it on the number of the recording. */
enum { JOURNAL_OBJECT_ROUND_SHIFT = 40 };

enum journal_end_cause {
	JOURNAL_END_NONE = 0, /* the agent is still at work, or was until its runtime ended */
	JOURNAL_END_STOPPED = 1,
	JOURNAL_END_CAP = 2,
	JOURNAL_END_FAILURE = 3,
};

enum journal_stack_flag {
	JOURNAL_STACK_IS_CUT = 1 << 0,
	JOURNAL_STACK_IS_UNPAIRED = 1 << 1,   /* by the agent's own timer: no sample is of that instant */
	JOURNAL_STACK_IS_COLLECTING = 1 << 2, /* the thread was in the garbage collector */
};

enum journal_frame_flag {
	JOURNAL_FRAME_BEGINS_SEGMENT = 1 << 0, /* it has a native call of rb_vm_exec right outside it */
	JOURNAL_FRAME_IS_C_FUNCTION = 1 << 1,
	JOURNAL_FRAME_IS_COMPILED = 1 << 2,
	/* No function's frame. In place of a method, it has an address in the machine frame that runs its
	   callees. */
	JOURNAL_FRAME_IS_ENTRY = 1 << 3,
};

enum journal_code_role {
	JOURNAL_CODE_STUB = 0,
	JOURNAL_CODE_METHOD = 1,
	JOURNAL_CODE_NATIVE_WRAPPER = 2,
	JOURNAL_CODE_INTERPRETER = 3,
};

/* Names in JOURNAL_FACTS. Slots are byte offsets below an interpreted frame's frame pointer. */
#define JOURNAL_FACT_SENDER_SP_SLOT "interpreter.sender_sp_slot"
#define JOURNAL_FACT_METHOD_SLOT "interpreter.method_slot"
#define JOURNAL_FACT_BYTECODE_SLOT "interpreter.bytecode_slot"
#define JOURNAL_FACT_BYTECODE_BIAS "interpreter.bytecode_bias"
#define JOURNAL_FACT_PROCESS_START "process.start_time"
#define JOURNAL_FACT_CALL_STUB_RETURN "call_stub_return"
#define JOURNAL_FACT_RUBY_EVAL_MAIN "rb_iseq_eval_main"

#endif
