/* Prints the line of managed code that most stacks are at.
 *
 *     cc -O2 -o hottest_line hottest_line.c $(pkg-config --cflags --libs jitstack)
 *     ./hottest_line jitstack.rec
 *     ./hottest_line --core core */
#include <jitstack/reader.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tally {
	const struct jitstack_frame *frame;
	unsigned long count;
};

static int compare(const void *a, const void *b)
{
	const struct jitstack_frame *first = ((const struct tally *)a)->frame,
				    *second = ((const struct tally *)b)->frame;
	return first->line == second->line  ? strcmp(first->file, second->file)
	       : first->line < second->line ? -1
	                                    : 1;
}

static struct tally *tally_of(void **tallies, const struct jitstack_frame *frame)
{
	struct tally *fresh = calloc(1, sizeof(*fresh));
	if (!fresh)
		abort();
	fresh->frame = frame;
	struct tally **found = tsearch(fresh, tallies, compare);
	if (!found)
		abort();
	if (*found != fresh)
		free(fresh);
	return *found;
}

static const struct jitstack_frame *innermost_managed_line(const struct jitstack_stack *stack)
{
	for (size_t i = 0; i < stack->frame_count; i++)
		if (stack->frames[i]->line && strcmp(stack->frames[i]->runtime, "native") != 0)
			return stack->frames[i];
	return NULL;
}

int main(int argc, char **argv)
{
	bool is_core = argc == 3 && strcmp(argv[1], "--core") == 0;
	if (argc != 2 && !is_core) {
		fputs("Usage: hottest_line RECORDING | --core CORE\n", stderr);
		return 2;
	}
	struct jitstack_reader *reader =
		is_core ? jitstack_reader_open_core(argv[2], NULL) : jitstack_reader_open(argv[1], NULL);
	struct tally hottest = {0};
	void *tallies = NULL;
	unsigned long total = 0;
	for (const struct jitstack_stack *stack; (stack = jitstack_reader_next(reader));
	     total += stack->count) {
		const struct jitstack_frame *frame = innermost_managed_line(stack);
		struct tally *tally = frame ? tally_of(&tallies, frame) : NULL;
		if (tally && (tally->count += stack->count) > hottest.count)
			hottest = *tally;
	}
	const char *error = jitstack_reader_error(reader);
	if (error)
		fprintf(stderr, "%s\n", error);
	else if (hottest.frame)
		printf("%s at %s:%u has %lu of %lu stacks\n", hottest.frame->name, hottest.frame->file,
		       hottest.frame->line, hottest.count, total);
	jitstack_reader_close(reader);
	return error != NULL;
}
