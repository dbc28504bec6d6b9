/* A whole profile in memory, for the outputs that cannot be streamed. Its size grows with the number of
 * distinct stacks, and with the number of samples only if their times are kept. It owns all that it holds, so
 * it may outlive its inputs. For a comparison it holds two inputs, which are called its sides. A zeroed
 * profile is empty. Strings are ids, as in a frame table; everything else is referred to by its index. */
#pragma once

#include "convert/profile/input.h"
#include "convert/profile/weight.h"

struct function {
	uint32_t label; /* a string: see frame_label */
	/* A string, which views show: the label, with the signature or the place if it has a namesake. */
	uint32_t title;
	uint32_t name, signature, file, module; /* strings */
	uint32_t origin, main_package;          /* strings, as in a frame */
	uint32_t start_line;
	uint32_t versions; /* how many compilations of it were sampled in one process, at most; 0 if not
	                    * known */
	uint8_t runtime;
	bool is_main, is_library; /* as in a frame */
	bool is_truncation;       /* it stands for the frames that a stack has lost */
};

/* A function at one line in one tier. It has no padding, so that its bytes can be its key. */
struct site {
	uint32_t function;
	uint32_t file, tier; /* strings; for the tier, see frame_tier_label */
	uint32_t line;
	uint32_t column; /* 0 unless the profile keeps columns */
	uint8_t kind;
	bool is_approximate, is_plumbing, is_own;
};

/* The samples of one thread, under one name, and of one event. */
struct track {
	int32_t pid, tid;
	uint32_t name, event; /* strings */
	uint32_t side;        /* which of the inputs it comes from, counting from 0 */
	uint32_t pool; /* a string: see thread_pool.h. It is 0 unless another thread is of the same pool */
};

/* The samples of one track that have one stack, and are of one kind. */
struct entry {
	uint32_t stack, track;
	uint32_t type;   /* a string: that of allocated objects */
	uint32_t labels; /* see profile_labels; 0 for none */
	uint8_t wait;    /* an enum wait_kind */
	uint8_t work;    /* an enum work */
	struct sample_sum sum;
	uint64_t first_time, last_time; /* of its samples */
	struct time_range longest_wait; /* samples that stand for many short waits do not count */
};

struct moment {
	uint64_t time, weight;
	uint32_t entry, track;
};

/* Its keys and values are the profile's strings. */
struct label_set {
	const struct sample_label *items;
	size_t count;
};

struct native_file {
	uint32_t path;
	struct build_id build_id;
};

/* A stack's sites, from the root to the leaf. There is at least one. */
struct stack {
	const uint32_t *sites;
	size_t depth;
};

/* What the user has said about which code is theirs. */
struct own_options {
	struct patterns patterns; /* for names and files; they overrule all else */
	struct name_list source_folders;
};

struct profile {
	/* Set these before adding samples. */
	bool keeps_moments;
	const struct own_options *own; /* may be NULL */
	bool keeps_columns;

	struct intern_table strings, stacks, label_sets;
	struct events events;
	VECTOR(struct function) functions;
	VECTOR(struct site) sites;
	VECTOR(struct track) tracks;
	VECTOR(struct entry) entries;
	VECTOR(struct moment) moments;           /* empty unless every sample has a time */
	VECTOR(struct native_file) native_files; /* by the string of a function's module */
	uint64_t first_time, last_time;          /* of the last input, before its filters */
	int64_t wall_clock_offset;               /* likewise: see struct run_facts */
	char *own_rule; /* what counted as the user's own code and how to change that, in one line */
	bool lacks_times, lacks_runtimes;
	uint32_t sides;

	/* Of the sample that was added last. */
	VECTOR(uint32_t) path;
	uint32_t last_entry;
	struct profile_index *index;
};

/* Adds samples one by one: all of one input, and then profile_end_input, which settles titles, pools and
 * whose code is whose. */
void profile_add(struct profile *profile, const struct input *input, const struct sample *sample);
void profile_end_input(struct profile *profile, const struct input *input);
/* Adds every sample of an input, and ends the input. */
void profile_read(struct profile *profile, struct input *input);
void profile_free(struct profile *profile);

/* The side's event with the most samples, unless it has `preferred`. Waits and allocations come after all
 * others. Weights of different events must not be added up. */
uint32_t profile_main_event(const struct profile *profile, uint32_t side, uint32_t preferred);
/* Its label and its signature, for the caller to free. */
char *function_whole_name(const struct profile *profile, const struct function *function);

static inline const char *profile_text(const struct profile *profile, uint32_t string)
{
	return intern_text(&profile->strings, string);
}

static inline const char *function_title(const struct profile *profile, uint32_t function)
{
	return profile_text(profile, profile->functions.items[function].title);
}

static inline struct event profile_event(const struct profile *profile, uint32_t name)
{
	return events_find(&profile->events, name);
}

static inline struct stack profile_stack(const struct profile *profile, uint32_t index)
{
	struct intern_key key = intern_key(&profile->stacks, index + 1);
	return (struct stack){key.bytes, key.size / sizeof(uint32_t)};
}

static inline struct label_set profile_labels(const struct profile *profile, const struct entry *entry)
{
	struct intern_key key = intern_key(&profile->label_sets, entry->labels);
	return (struct label_set){key.bytes, key.size / sizeof(struct sample_label)};
}

static inline const struct function *profile_function_at(const struct profile *profile, uint32_t site)
{
	return &profile->functions.items[profile->sites.items[site].function];
}

static inline size_t stacks_shared_depth(struct stack a, struct stack b)
{
	size_t depth = 0;
	while (depth < MIN(a.depth, b.depth) && a.sites[depth] == b.sites[depth])
		depth++;
	return depth;
}
