#include "tests/fuzz/targets.h"

#include "tests/fuzz/jvm_parsers.h"
#include "tests/fuzz/vm_memory.h"

#define CONVERT_EACH_WAY(input)                                                           \
	"convert -f jsonl " input, "convert -f html --no-source " input, "report " input, \
		"convert -f firefox " input, "convert -f trace " input

const struct fuzz_target fuzz_targets[] = {
	{"perf_data",
         "input.data",
         {CONVERT_EACH_WAY("input.data"), "convert -f script input.data",
          "inject -i input.data -o injected"}},
	{"jitdump",
         "jit-@.dump",
         {"convert -f jsonl @.data", "convert -f jsonl @.data --jit-dir alone",
          "inject -i @.data -o injected", "dump --check jit-@.dump", "dump --json jit-@.dump",
          "perfmap --last jit-@.dump", "annotate price @.data"}},
	{"journal",
         "jit-@.journal",
         {"convert -f jsonl @.data", "convert -f pprof @.data", "inject -i @.data -o injected",
          "dump --json jit-@.journal", "dump --check jit-@.journal", "annotate price @.data"}},
	{"stacks",
         "stacks.zst",
         {"convert -f jsonl unwound.data", "report unwound.data", "inject -i unwound.data -o injected",
          "annotate price unwound.data"}},
	{"perf_map",
         "perf-8.map",
         {"convert -f jsonl mapped.data", "inject -i mapped.data -o injected", "dump --check perf-8.map",
          "dump --json perf-8.map"}},
	{"source_map", "root/app.js.map", {"convert -f jsonl --symfs root scripted.data"}},
	{"script", "root/app.js", {"convert -f jsonl --symfs root scripted.data"}},
	{"stored",
         "stored",
         {CONVERT_EACH_WAY("stored"), "convert -f svg stored", "convert -f speedscope stored",
          "convert -f pprof stored", "diff stored stored"}},
	{"core", "input.core", {"bt --symfs root input.core", "bt -f jsonl --symfs root input.core"}},
	{"smap", .run = fuzz_smap},
	{"hsperfdata", .run = fuzz_hsperfdata},
	{"vm_memory", .run = fuzz_vm_memory},
	{0},
};
