#include "agent/core/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/core/deep_copier.h"
#include "agent/core/log.h"
#include "agent/core/process_start.h"
#include "agent/core/record_file.h"

/* The fields of JOURNAL_END, which follow the journal's header and their own record's. */
struct end_fields {
	uint64_t time;
	uint32_t cause, error;
};
enum { END_FIELDS_OFFSET = JOURNAL_HEADER_SIZE + JITDUMP_RECORD_HEADER_SIZE };

static struct {
	pthread_mutex_t lock;
	atomic_bool active;
	struct agent_options options;
	enum journal_runtime runtime;
	struct record_file dump, journal, perf_map;
	struct spools *spools; /* once a recorder has given them */
	struct deep_copier deep;
	atomic_bool is_for_recorder;
	bool has_lost_files;
	unsigned own_rounds; /* how often this process has made files of its own */
	int32_t pid;
	void *marker;
	_Atomic uint64_t written;
	uint64_t next_index;
	uint64_t flushed_until; /* the spools hold nothing older */
	atomic_bool is_open_to_handlers;
	atomic_uint running_handlers;
	atomic_int handlers_failure; /* errno */
	struct buffer scratch;
	int host_errno;
} writer = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void shut_handlers_out(void)
{
	writer.is_open_to_handlers = false;
	for (uint64_t deadline = clock_now() + SECOND; writer.running_handlers && clock_nap_until(deadline);)
		continue;
}

static void close_files(void)
{
	deep_copier_close(&writer.deep);
	if (writer.marker)
		munmap(writer.marker, JITDUMP_HEADER_SIZE);
	if (writer.spools)
		munmap(writer.spools, sizeof(*writer.spools));
	writer.marker = writer.spools = NULL;
	record_file_close(&writer.dump);
	record_file_close(&writer.journal);
	record_file_close(&writer.perf_map);
}

static void shut_down(enum journal_end_cause cause, int error)
{
	struct end_fields end = {clock_now(), cause, error};
	writer.active = false;
	shut_handlers_out();
	if (!record_file_flush(&writer.journal) || !record_file_flush(&writer.dump))
		end = (struct end_fields){end.time, JOURNAL_END_FAILURE, errno};
	/* A failed write takes what had been spooled with it. */
	if (end.cause == JOURNAL_END_FAILURE && writer.spools)
		end.time = writer.flushed_until;
	if (end.cause)
		record_file_amend(&writer.journal, END_FIELDS_OFFSET, &end, sizeof(end));
	close_files();
	buffer_free(&writer.scratch);
}

static void give_up(const char *action, const char *path, int cause)
{
	/* A runtime's agent will begin again, so only the library has something to tell. */
	writer.has_lost_files = cause == EBADF && writer.runtime != JOURNAL_RUNTIME_OTHER;
	if (!writer.has_lost_files)
		agent_log("cannot %s %s: %s; the program runs on, and no more code is recorded", action, path,
		          strerror(cause));
	shut_down(JOURNAL_END_FAILURE, cause);
}

/* A recorder keeps only what its samples need, so its files have no cap. */
static uint64_t size_cap(void)
{
	return writer.spools ? UINT64_MAX : writer.options.max_size;
}

static void stop_at_cap(void)
{
	agent_log("the files have reached the cap of %" PRIu64
	          " bytes, and no more code is recorded; the option maxsize=N[K|M|G] raises it",
	          writer.options.max_size);
	shut_down(JOURNAL_END_CAP, 0);
}

/* Appends the buffer and empties it. */
static void append(struct record_file *file, struct buffer *records)
{
	size_t size = records->size;
	records->size = 0;
	if (!writer.active)
		return;
	if (records->failed) {
		give_up("write", file->path, ENOMEM);
	} else if (writer.written + size > size_cap()) {
		stop_at_cap();
	} else if (!record_file_append(file, records->data, size)) {
		give_up("write", file->path, errno);
	} else {
		writer.written += size;
	}
}

static void flush(void)
{
	if (!record_file_flush(&writer.journal) || !record_file_flush(&writer.dump))
		give_up("write", writer.dump.path, errno);
	writer.flushed_until = clock_now();
}

static void create(struct record_file *file, const char *folder, const char *prefix, const char *suffix)
{
	if (writer.active && !record_file_create(file, folder, prefix, suffix))
		give_up("create", file->path, errno);
}

static void begin_files(void)
{
	writer.written = 0;
	writer.pid = getpid();
	/* perf looks for a map nowhere else. */
	if (writer.options.perf_map)
		create(&writer.perf_map, "/tmp", "perf", "map");

	/* The same time in both headers shows that the two files belong together. */
	uint64_t time = clock_now();
	jitdump_put_header(&writer.scratch, time, getpid());
	append(&writer.dump, &writer.scratch);
	journal_put_header(&writer.scratch, time, getpid(), writer.runtime);
	/* This record must be the first: see END_FIELDS_OFFSET. */
	size_t end_record = record_begin(&writer.scratch, JOURNAL_END, time);
	buffer_put(&writer.scratch, &(struct end_fields){0}, sizeof(struct end_fields));
	record_end(&writer.scratch, end_record);
	journal_put_facts(&writer.scratch, time,
	                  &(struct journal_fact){JOURNAL_FACT_PROCESS_START, process_start_time()}, 1);
	append(&writer.journal, &writer.scratch);
	flush();
	if (writer.active)
		record_file_map_head(&writer.journal);
	writer.handlers_failure = 0;
	writer.is_open_to_handlers = writer.active;
}

static void open_files(void)
{
	/* perf inject takes only the plain name, so the newest files have it. */
	if (writer.own_rounds) {
		record_file_set_aside(writer.options.dir, "jit", "dump", writer.own_rounds);
		record_file_set_aside(writer.options.dir, "jit", "journal", writer.own_rounds);
	}
	writer.own_rounds++;
	create(&writer.dump, writer.options.dir, "jit", "dump");
	create(&writer.journal, writer.options.dir, "jit", "journal");
	begin_files();
	if (!writer.active)
		return;
	/* An executable mapping tells perf where the dump is. A noexec mount refuses it; --jit-dir then
	 * helps. */
	void *marker =
		mmap(NULL, JITDUMP_HEADER_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, writer.dump.fd.number, 0);
	writer.marker = marker == MAP_FAILED ? NULL : marker;
}

static void lock(void)
{
	int host_errno = errno;
	pthread_mutex_lock(&writer.lock);
	writer.host_errno = host_errno;
}

static void unlock(void)
{
	int host_errno = writer.host_errno;
	pthread_mutex_unlock(&writer.lock);
	errno = host_errno;
}

static void lock_for_writing(void)
{
	lock();
	if (writer.active && !writer.dump.fd.open)
		open_files();
}

static void leave_parents_files(void)
{
	writer.active &= !writer.is_for_recorder;
	writer.own_rounds = 0;
	writer.running_handlers = 0;
	shut_handlers_out();
	close_files();
	unlock();
}

static void watch_forks(void)
{
	pthread_atfork(lock, unlock, leave_parents_files);
}

/* False if the writer is active already. Either way, it is locked. */
static bool lock_for_starting(const struct agent_options *options, enum journal_runtime runtime)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, watch_forks);
	lock();
	if (writer.active)
		return false;
	writer.options = *options;
	writer.runtime = runtime;
	writer.active = true;
	writer.is_for_recorder = writer.has_lost_files = false;
	return true;
}

bool writer_start(const struct agent_options *options, enum journal_runtime runtime)
{
	bool starting = lock_for_starting(options, runtime);
	if (starting) {
		mkdir(options->dir, S_IRWXU);
		/* The path is made absolute, because the host may change its folder before it forks. */
		if (realpath(options->dir, writer.options.dir))
			open_files();
		else
			give_up("use the folder", options->dir, errno);
	}
	bool started = starting && writer.active;
	unlock();
	return started;
}

/* Early files come without spools. An older recorder's are shorter, and a read past their end would raise
 * SIGBUS. */
static bool has_whole_spools(const struct control_files *files)
{
	struct stat status;
	return files->count > CONTROL_SPOOLS && !fstat(files->fds[CONTROL_SPOOLS], &status) &&
	       (size_t)status.st_size >= sizeof(struct spools);
}

static bool adopt_files(struct control_files *files)
{
	struct spools *spools = has_whole_spools(files) ? mmap(NULL, sizeof(*spools), PROT_READ | PROT_WRITE,
	                                                       MAP_SHARED, files->fds[CONTROL_SPOOLS], 0)
	                                                : NULL;
	if (spools == MAP_FAILED) {
		give_up("map", "the recorder's memory", errno);
		return false;
	}
	writer.spools = spools;
	if (spools)
		deep_copier_open(&writer.deep, control_files_take(files, CONTROL_SPOOLS), &spools->deep);
	writer.is_for_recorder = true;
	record_file_adopt(&writer.dump, control_files_take(files, CONTROL_DUMP),
	                  spools ? &spools->dump : NULL, "the recording's dump");
	record_file_adopt(&writer.journal, control_files_take(files, CONTROL_JOURNAL),
	                  spools ? &spools->journal : NULL, "the recording's journal");
	return true;
}

bool writer_start_in(const struct agent_options *options, enum journal_runtime runtime,
                     struct control_files *files)
{
	if (files->count <= CONTROL_JOURNAL)
		return false;
	bool starting = lock_for_starting(options, runtime);
	if (starting && adopt_files(files))
		begin_files();
	bool started = starting && writer.active;
	unlock();
	return started;
}

/* Most is copied before the lock is taken, so that no thread of the host waits for long. */
void writer_move_to(struct control_files *files)
{
	if (files->count <= CONTROL_SPOOLS)
		return;
	int dump = files->fds[CONTROL_DUMP], journal = files->fds[CONTROL_JOURNAL];
	record_file_copy_rest(&writer.dump, dump);
	record_file_copy_rest(&writer.journal, journal);
	lock();
	uint64_t dump_size = writer.dump.size, journal_size = writer.journal.size;
	if (writer.active &&
	    !(record_file_copy_rest(&writer.dump, dump) && record_file_copy_rest(&writer.journal, journal)))
		give_up("write", writer.dump.path, errno);
	if (writer.active) {
		record_file_close(&writer.dump);
		record_file_close(&writer.journal);
	}
	if (writer.active && adopt_files(files)) {
		writer.dump.size = dump_size;
		writer.journal.size = journal_size;
		record_file_map_head(&writer.journal);
	}
	unlock();
}

bool writer_has_lost_files(void)
{
	lock();
	bool has_lost = writer.has_lost_files || own_fd_is_lost(&writer.dump.fd) ||
	                own_fd_is_lost(&writer.journal.fd);
	unlock();
	return has_lost;
}

void writer_flush(void)
{
	lock();
	flush();
	if (writer.active && writer.written > size_cap())
		stop_at_cap();
	if (writer.active && writer.handlers_failure)
		give_up("write", writer.journal.path, writer.handlers_failure);
	unlock();
}

uint64_t writer_describe(char *dump_path, size_t size)
{
	lock();
	uint64_t written = writer.written;
	snprintf(dump_path, size, "%s", writer.dump.path);
	unlock();
	return written;
}

static void stop(enum journal_end_cause cause)
{
	lock();
	if (writer.dump.fd.open) {
		record_end(&writer.scratch, record_begin(&writer.scratch, JITDUMP_CLOSE, clock_now()));
		append(&writer.dump, &writer.scratch);
	}
	shut_down(cause, 0);
	unlock();
}

void writer_stop(void)
{
	stop(JOURNAL_END_STOPPED);
}

void writer_finish(void)
{
	stop(JOURNAL_END_NONE);
}

bool writer_is_active(void)
{
	return writer.active;
}

bool writer_is_for_recorder(void)
{
	return writer.is_for_recorder;
}

static void put_map_line(struct buffer *out, const struct code_load *load)
{
	char numbers[48];
	snprintf(numbers, sizeof(numbers), "%" PRIxPTR " %" PRIx32 " ", (uintptr_t)load->start, load->size);
	buffer_put_text(out, numbers);
	for (const char *at = load->name; *at; at++)
		buffer_put_u8(out, *at == '\n' || *at == '\r' ? ' ' : *at);
	buffer_put_u8(out, '\n');
}

uint64_t writer_load(const struct code_load *load, struct buffer *records)
{
	lock_for_writing();
	uint64_t time = clock_now(), index = writer.next_index++;
	/* The journal goes first, so that a kill between the two leaves no load without its facts. */
	if (writer.active) {
		records = records ?: &writer.scratch;
		journal_put_code(records, time, load, index);
		append(&writer.journal, records);
	}
	if (writer.active) {
		struct code_load own = *load;
		own.pid = writer.is_for_recorder ? writer.pid : 0;
		jitdump_put_load(&writer.scratch, time, &own, index);
		append(&writer.dump, &writer.scratch);
	}
	if (writer.perf_map.fd.open) {
		put_map_line(&writer.scratch, load);
		append(&writer.perf_map, &writer.scratch);
	}
	unlock();
	return index;
}

uint64_t writer_next_index(void)
{
	lock();
	uint64_t index = writer.next_index;
	unlock();
	return index;
}

void writer_move(uint64_t from, uint64_t to, uint64_t size, uint64_t index)
{
	lock_for_writing();
	if (writer.active) {
		jitdump_put_move(&writer.scratch, clock_now(), from, to, size, index);
		append(&writer.dump, &writer.scratch);
	}
	unlock();
}

void writer_journal(struct buffer *records)
{
	if (!records->size && !records->failed)
		return;
	lock_for_writing();
	append(&writer.journal, records);
	unlock();
}

void writer_unload(const void *start)
{
	lock_for_writing();
	if (writer.active) {
		journal_put_unload(&writer.scratch, clock_now(), (uintptr_t)start);
		append(&writer.journal, &writer.scratch);
	}
	unlock();
}

void writer_thread_name(int32_t tid, const char *name)
{
	lock_for_writing();
	if (writer.active) {
		journal_put_thread_name(&writer.scratch, clock_now(), tid, name);
		append(&writer.journal, &writer.scratch);
	}
	unlock();
}

void writer_facts(const struct journal_fact *facts, size_t count)
{
	lock_for_writing();
	if (writer.active) {
		journal_put_facts(&writer.scratch, clock_now(), facts, count);
		append(&writer.journal, &writer.scratch);
	}
	unlock();
}

void writer_journal_from_handler(struct buffer *records)
{
	writer.running_handlers++;
	if (records->size && !records->failed && writer.is_open_to_handlers && !writer.handlers_failure &&
	    atomic_fetch_add(&writer.written, records->size) + records->size <= size_cap() &&
	    !record_file_append_now(&writer.journal, records->data, records->size))
		writer.handlers_failure = errno;
	writer.running_handlers--;
	records->size = 0;
}

void writer_copy_deep_stack(uint64_t sp)
{
	writer.running_handlers++;
	if (writer.is_open_to_handlers)
		deep_copier_copy(&writer.deep, sp);
	writer.running_handlers--;
}

void writer_serve_forgetting(void (*forget)(void))
{
	lock();
	bool is_asked = forget && writer.spools && atomic_exchange(&writer.spools->is_to_forget, false);
	unlock();
	if (!is_asked)
		return;
	uint64_t time = clock_now();
	forget();
	lock();
	if (writer.spools)
		writer.spools->forgot_at = time;
	unlock();
}

void writer_serve_deep_stacks(bool (*take_signals)(void))
{
	lock();
	bool is_asked = writer.spools && writer.spools->deep.stack_count && !writer.spools->deep.is_ready;
	unlock();
	if (!is_asked || !take_signals())
		return;
	lock();
	if (writer.spools)
		writer.spools->deep.is_ready = true;
	unlock();
}
