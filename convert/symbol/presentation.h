/* How the views treat one runtime's frames: what the runtime is called, its colours, which of its frames are
 * plumbing, and which are not the user's own code. It is the part of `struct runtime` that only the layers
 * from convert/profile/ up read, and every runtime has one.
 *
 * Presentations are constants, so any thread may read them. Each needs a title and colours; all else is
 * optional. */
#pragma once

#include <stddef.h>

#include "convert/space/runtime.h"

/* A list of texts that ends in NULL. A list that is itself NULL is empty. */
typedef const char *const *text_list;
#define TEXT_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define text_list_each(text, list) for (text_list text = (list); (text) && *(text); (text)++)

/* Whether one of the shell wildcards matches the text. */
bool text_list_matches(text_list wildcards, const char *text);
bool text_list_has_prefix_of(text_list prefixes, const char *text);

struct runtime_colours {
	const char *firefox; /* one of the Firefox Profiler's colour names */
	/* The viewer's colours for managed code, in CSS. The light one is for inlined frames and
	 * `light_tiers`. */
	const char *full, *light;
	text_list light_tiers; /* the tiers that compile quickly and optimise little */
};

/* Each list is of shell wildcards for frames' names. plumbing.h says what plumbing is. */
struct plumbing_names {
	/* Stubs that do work of their own, such as array copies, inline caches and barriers, are not listed.
	 */
	text_list stubs;
	text_list functions; /* managed functions */
	text_list entries;   /* native functions, in any module, that call into or out of managed code */
	/* For a runtime with a side stack: the native functions of its own modules that interpret and
	 * dispatch. */
	text_list interpreter;
};

/* convert/profile/work.h says what these are. */
enum work { WORK_PROGRAM, WORK_COLLECTION, WORK_COMPILATION, WORK_LOADING, WORK_KERNEL, WORK_COUNT };

/* What shows a runtime at one kind of work. Each list is of shell wildcards for names. */
struct work_names {
	text_list managed, native; /* functions; all that they call is part of the work */
	text_list threads;         /* that do nothing else, for a runtime without symbols */
};

/* What marks code as a library's or the runtime's, and not the user's. */
struct library_names {
	text_list packages;           /* prefixes of this runtime's function names, if it has packages */
	text_list generated_packages; /* prefixes among those, for classes made from the user's templates */
	text_list relocated_packages; /* wildcards for libraries that were moved into the user's packages */
	text_list archives, application_origins; /* wildcards for where classes were loaded from */
	/* These apply to the frames of every runtime, since a library may have native code too. */
	text_list path_prefixes, path_parts;
	text_list modules; /* file names, without version or extension */
	const char
		*the_rest; /* a phrase for what is then left as the user's, in a runtime without packages */
};

struct presentation {
	const char *title;      /* in legends, and as a category of the Firefox Profiler */
	const char *language;   /* in help and messages */
	const char *frame_type; /* as OpenTelemetry's profile.frame.type has it, if that has one */
	struct runtime_colours colours;
	struct plumbing_names plumbing;
	struct library_names libraries;
	struct work_names work[WORK_COUNT];
	/* The tier of frames that stand for functions written in C, which the viewer's legend lists apart. */
	const char *c_function_tier;
	/* A C++ namespace of the VM's own, which the viewer leaves out of short names. */
	const char *native_namespace;
	/* Extensions of source files that are named by their package, and so lie below a source directory. */
	text_list packaged_sources;
	/* Functions are named PACKAGE.CLASS.METHOD. A flame graph leaves the package out. */
	bool has_packages;
	/* Names are not unique, so a function is identified by its file and first line as well. */
	bool identifies_functions_by_place;
	/* A whole program may run under a loader, so only the runtime's own code there counts as loading. */
	bool runs_what_it_loads;
	/* Each thread that runs its code serves events one at a time, and is idle in between. */
	bool has_event_loop;
	/* The compiler emits one load for each basic block; these are not recompilations. */
	bool compiles_in_pieces;
	/* Even compiled code is entered through the interpreter, which can be most of a short function's
	 * time. */
	bool enters_code_through_interpreter;
};

static inline const struct presentation *presentation_of(enum runtime_id id)
{
	return runtime_table[id]->presentation;
}

/* The languages of the runtimes that `is_wanted` accepts, as "A, B or C". The caller frees the text. */
char *list_languages(bool (*is_wanted)(const struct runtime *runtime));
