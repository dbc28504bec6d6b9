/* Constants of the perf.data format that the kernel's header lacks, or gained only lately. */
#pragma once

#include <linux/perf_event.h>

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

enum {
	PERF_FILE_HEADER_SIZE = 104,
	PERF_PIPE_HEADER_SIZE = 16,
	PERF_SECTION_SIZE = 16,
	PERF_RECORD_HEADER_SIZE = 8,
	PERF_RECORD_SIZE_LIMIT = 0xfff8,
	PERF_FEATURE_COUNT = 256,
	PERF_BUILD_ID_FIELD_SIZE = 24,

	PERF_MISC_BUILD_ID_HAS_SIZE = 1 << 15,
};

enum { PERF_KERNEL_CALLCHAIN_DEFERRED = 22 };

/* Records that the perf tool writes itself. They have no time. */
enum {
	PERF_TOOL_FIRST = 64,
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_EVENT_UPDATE = 78,
	PERF_TOOL_TIME_CONV = 79,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
	PERF_TOOL_END = 128,
};

enum {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OS_RELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_CPU_COUNT = 7,
	PERF_FEATURE_COMMAND_LINE = 11,
	PERF_FEATURE_EVENT_DESC = 12,
	PERF_FEATURE_AUXTRACE = 18,
	PERF_FEATURE_DIR_FORMAT = 24,
	PERF_FEATURE_COMPRESSED = 27,
	PERF_FEATURE_CLOCK_DATA = 29,
};

enum { PERF_CLOCK_DATA_VERSION = 1, PERF_UPDATE_OF_NAME = 2 };

/* In place of perf's version, our recorder writes this and the name of an enum run_extent. A feature of our
 * own would not survive `perf inject`. */
#define RECORDER_VERSION_PREFIX "jitstack, extent: "

/* Bit numbers in perf_event_attr's word of flags. */
enum {
	PERF_FLAG_FREQ = 10,
	PERF_FLAG_SAMPLE_ID_ALL = 18,
	PERF_FLAG_USE_CLOCKID = 25,
	PERF_FLAG_CONTEXT_SWITCH = 26,
	PERF_FLAG_DEFER_CALLCHAIN = 38,
};

enum {
	PERF_BRANCH_HAS_HW_INDEX = 1 << 17,
	PERF_BRANCH_HAS_COUNTERS = 1 << 19,
	PERF_READ_HAS_LOST = 1 << 4,
};

/* In an event's config1: our recorder has unwound its samples, and config2 identifies the file of their
 * stacks. */
#define PERF_CONFIG1_IS_UNWOUND 0x6b6361747374696aULL /* "jitstack" */

/* In a callchain: the user frames come in a later record, and a cookie follows in their place. */
#define PERF_CALLCHAIN_USER_DEFERRED ((uint64_t)-640)
