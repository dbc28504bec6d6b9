#include "convert/record/store/kept_code.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/io/zstd_reader.h"
#include "convert/io/zstd_writer.h"

/* Smaller files are left as any reader of jitdumps takes them. */
enum { LEAST_COMPRESSED_SIZE = 1 << 20, ZSTD_LEVEL = -1 };

enum { JOURNAL, DUMP, FILES_OF_SOURCE };

struct span {
	uint64_t offset, size;
};

struct kept_source {
	struct kept_records {
		const struct framed_file *whole;
		const char *name;
		struct buffer unwritten;
		uint64_t size;
		VECTOR(struct span) spans; /* of the whole file, in the order in which they were kept */
	} files[FILES_OF_SOURCE];
	struct int_map kept_offsets; /* of the journal's records that are kept on demand */
	uint64_t scanned;            /* how far the journal has been searched for general records */
	VECTOR(uint64_t) lasting;    /* the offsets of those that each part of a recording repeats */
	bool has_files, has_end, is_gone;
};

static void copy_bytes(struct kept_records *file, uint64_t offset, size_t size)
{
	uint8_t *room = buffer_extend(&file->unwritten, size);
	if (!room)
		alloc_fail();
	if (!file_read_at(&file->whole->file, offset, room, size))
		file->unwritten.size -= size;
	else
		vector_push(&file->spans, (struct span){offset, size});
}

static void put_record(struct kept_records *file, const struct record *record)
{
	vector_push(&file->spans, (struct span){record->offset, record->size});
	record_put(&file->unwritten, record);
}

static void copy_record(struct kept_code *kept, struct kept_records *file, uint64_t offset)
{
	struct record record;
	if (offset && framed_file_read(file->whole, offset, &kept->record, &record))
		put_record(file, &record);
}

/* The journal's first record is where its end is noted, and is always kept. */
static void start_files(struct kept_code *kept, struct kept_source *own)
{
	struct kept_records *journal = &own->files[JOURNAL];
	for (struct kept_records *file = own->files; file < own->files + FILES_OF_SOURCE; file++)
		copy_bytes(file, 0, file->whole->header_size);
	copy_record(kept, journal, journal->whole->header_size);
	vector_each (offset, &own->lasting)
		copy_record(kept, journal, *offset);
	own->has_files = true;
}

static struct kept_source *add_source(struct kept_code *kept, const struct code_source *source)
{
	struct kept_source *own = xcalloc(1, sizeof(*own));
	own->files[JOURNAL].whole = &source->journal->framed;
	own->files[DUMP].whole = &source->dump->framed;
	for (struct kept_records *file = own->files; file < own->files + FILES_OF_SOURCE; file++)
		file->name = path_last_part(file->whole->file.path);
	own->scanned = source->journal->framed.header_size;
	int_map_set_pointer(&kept->sources, (uintptr_t)source, own);
	return own;
}

bool kept_code_is_of_agent(const struct kept_code *kept, const struct code_source *source)
{
	return kept->agents_folder != kept->folder && source->journal && !source->journal->framed.swap &&
	       text_after(source->path, kept->agents_folder->held_path);
}

static struct kept_source *find_source(struct kept_code *kept, const struct code_source *source)
{
	struct kept_source *own = int_map_get_pointer(&kept->sources, (uintptr_t)source);
	if (!own && kept_code_is_of_agent(kept, source))
		own = add_source(kept, source);
	if (!own || own->is_gone)
		return NULL;
	if (!own->has_files)
		start_files(kept, own);
	return own;
}

static void copy_once(struct kept_code *kept, struct kept_source *own, uint64_t offset)
{
	if (int_map_get(&own->kept_offsets, offset))
		return;
	int_map_set(&own->kept_offsets, offset, true);
	copy_record(kept, &own->files[JOURNAL], offset);
}

void kept_code_add_method(struct kept_code *kept, const struct code_source *source, uint64_t id,
                          uint64_t time)
{
	struct kept_source *own = find_source(kept, source);
	if (!own)
		return;
	struct method_records records = journal_method_records(source->journal, id, time);
	copy_once(kept, own, records.script);
	copy_once(kept, own, records.method);
}

void kept_code_add_journal_record(struct kept_code *kept, const struct code_source *source, uint64_t offset)
{
	struct kept_source *own = find_source(kept, source);
	if (own)
		copy_once(kept, own, offset);
}

/* An inline tree has the lines too, in a fraction of the room. */
void kept_code_add_load(struct kept_code *kept, const struct code *code)
{
	const struct code_facts *facts = code->facts ?: &unknown_code_facts;
	struct kept_source *own = find_source(kept, code->source);
	if (!own)
		return;
	uint64_t added = facts->method_id;
	if (added)
		kept_code_add_method(kept, code->source, added, code->entry->time);
	vector_each (scope, &facts->scopes)
		if (scope->method_id != added)
			kept_code_add_method(kept, code->source, added = scope->method_id, code->entry->time);
	copy_record(kept, &own->files[JOURNAL],
	            int_map_get(&code->source->journal->code_offsets, code->entry->index));
	if (!facts->ends.count)
		copy_record(kept, &own->files[DUMP], code->entry->lines_offset);
	copy_record(kept, &own->files[DUMP], code->entry->offset);
}

/* False of the records that are kept on demand, and of those that only unwinding needs. */
static bool is_general(enum journal_record_kind kind)
{
	return kind != JOURNAL_METHOD && kind != JOURNAL_CODE && kind != JOURNAL_SCRIPT &&
	       kind != JOURNAL_LABEL_SWITCH && kind != JOURNAL_SAMPLE_LABELS && kind != JOURNAL_END &&
	       !journal_kind_is_for_unwinding(kind);
}

static void scan_general_records(struct kept_source *own, bool copies)
{
	struct framed_file journal = *own->files[JOURNAL].whole;
	if (own->scanned >= journal.scanned)
		return;
	AUTO_CLOSE int fd = file_duplicate(&journal.file);
	struct record_scan scan = {&journal, window_over_file(fd, own->scanned, journal.scanned)};
	for (struct record record; record_scan_next(&scan, &record);) {
		if (!is_general(record.kind))
			continue;
		if (copies)
			put_record(&own->files[JOURNAL], &record);
		if (!journal_kind_is_about_object(record.kind))
			vector_push(&own->lasting, record.offset);
	}
	own->scanned = journal.scanned;
	window_free(&scan.window);
}

void kept_code_note_sweep(struct kept_code *kept, const struct code_source *source)
{
	struct kept_source *own = int_map_get_pointer(&kept->sources, (uintptr_t)source);
	if (!own)
		return;
	own->lasting.count = 0;
	own->scanned = source->journal->framed.header_size;
	scan_general_records(own, false);
}

static void write_at(struct kept_code *kept, struct kept_records *file, uint64_t offset)
{
	if (file->unwritten.failed)
		alloc_fail();
	if (!file->unwritten.size || kept->failure)
		return;
	AUTO_CLOSE int fd = openat(kept->folder->fd, file->name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
	                           S_IRUSR | S_IWUSR);
	if (fd >= 0 && lseek(fd, (off_t)offset, SEEK_SET) >= 0 &&
	    write_fully(fd, file->unwritten.data, file->unwritten.size)) {
		file->size = MAX(file->size, offset + file->unwritten.size);
	} else {
		kept->failure = errno;
		(void)!ftruncate(fd, (off_t)file->size);
	}
	buffer_free(&file->unwritten);
}

/* Copies the kept records again, in the agent's order, which is that of time. Neighbours take one read. */
static bool copy_in_order(struct kept_records *file, int fd, struct zstd_writer *writer)
{
	enum { LARGEST_GAP = 4 << 10, LARGEST_READ = 256 << 10 };
	CLEANUP(buffer_free) struct buffer run = {0};
	vector_sort_by(&file->spans, offset);
	const struct span *span = file->spans.items, *end = span + file->spans.count;
	for (uint64_t done = 0; span < end;) {
		const struct span *last = span;
		while (last + 1 < end && last[1].offset <= last->offset + last->size + LARGEST_GAP &&
		       last[1].offset - span->offset < LARGEST_READ)
			last++;
		uint64_t start = span->offset, size = last->offset + last->size - start;
		run.size = 0;
		if (!buffer_extend(&run, size) || !file_read_at(&file->whole->file, start, run.data, size))
			return false;
		for (run.size = 0; span <= last; span++) {
			if (span->offset < done)
				continue;
			memmove(run.data + run.size, run.data + (span->offset - start), span->size);
			run.size += span->size;
			done = span->offset + span->size;
		}
		if (writer)
			zstd_writer_add(writer, run.data, run.size,
			                span < end ? ZSTD_e_continue : ZSTD_e_end);
		else if (!write_fully(fd, run.data, run.size))
			return false;
	}
	return !writer || !writer->failure;
}

static bool rewrite(const struct folder *folder, struct kept_records *file, bool compresses)
{
	AUTO_FREE char *name = xformat("%s%s", file->name, compresses ? ZSTD_SUFFIX : ""),
		       *partial = xformat("%s.part", name);
	AUTO_CLOSE int fd = folder_create_file(folder, partial);
	CLEANUP(zstd_writer_close) struct zstd_writer writer = {0};
	if (compresses)
		writer = zstd_writer_start(fd_take(&fd), ZSTD_LEVEL);
	if (copy_in_order(file, fd, compresses ? &writer : NULL) &&
	    !renameat(folder->fd, partial, folder->fd, name))
		return true;
	unlinkat(folder->fd, partial, 0);
	return false;
}

/* Readers take a plain dump before a compressed one, and the journal of the same kind. */
static void complete(const struct kept_code *kept, struct kept_source *own)
{
	struct kept_records *files = own->files;
	bool is_compressed = files[JOURNAL].size + files[DUMP].size >= LEAST_COMPRESSED_SIZE &&
	                     rewrite(kept->folder, &files[JOURNAL], true) &&
	                     rewrite(kept->folder, &files[DUMP], true);
	if (!is_compressed)
		rewrite(kept->folder, &files[DUMP], false);
	for (size_t i = FILES_OF_SOURCE; i--;) {
		if (is_compressed)
			unlinkat(kept->folder->fd, files[i].name, 0);
		files[i].size = 0;
		buffer_free(&files[i].unwritten);
		vector_free(&files[i].spans);
	}
	int_map_free(&own->kept_offsets);
	own->has_files = false;
}

/* The agent's own files are emptied and not removed, so that a later process with the same pid gets other
 * names. */
static void let_go(struct kept_source *own)
{
	for (size_t i = 0; i < FILES_OF_SOURCE; i++)
		(void)!truncate(own->files[i].whole->file.path, 0);
	vector_free(&own->lasting);
	own->is_gone = true;
}

static void flush_source(struct kept_code *kept, const struct code_source *source, bool is_last)
{
	struct kept_source *own = find_source(kept, source);
	if (!own)
		return;
	struct kept_records *journal = &own->files[JOURNAL];
	scan_general_records(own, true);
	write_at(kept, journal, journal->size);
	write_at(kept, &own->files[DUMP], own->files[DUMP].size);
	if (source->end.cause && !own->has_end) {
		own->has_end = true;
		copy_record(kept, journal, journal->whole->header_size);
		write_at(kept, journal, journal->whole->header_size);
	}
	if (is_last || source->is_retired)
		complete(kept, own);
	if (source->is_retired)
		let_go(own);
}

void kept_code_flush(struct kept_code *kept, const struct jit_files *files, bool is_last)
{
	vector_each (opened, &files->sources)
		if (opened->source)
			flush_source(kept, opened->source, is_last);
}

static void free_source(void *pointer)
{
	struct kept_source *own = pointer;
	for (size_t i = 0; i < FILES_OF_SOURCE; i++) {
		buffer_free(&own->files[i].unwritten);
		vector_free(&own->files[i].spans);
	}
	int_map_free(&own->kept_offsets);
	vector_free(&own->lasting);
	free(own);
}

void kept_code_forget_retired(struct kept_code *kept, const struct jit_files *files)
{
	vector_each (opened, &files->sources) {
		const struct code_source *source = opened->source;
		if (source && source->is_retired && kept_code_is_of_agent(kept, source)) {
			unlink(source->path);
			unlink(source->journal->framed.file.path);
		}
	}
	struct int_map all = kept->sources;
	kept->sources = (struct int_map){0};
	for (size_t i = 0; i < all.capacity; i++) {
		struct kept_source *own = (struct kept_source *)(uintptr_t)all.entries[i].value;
		if (own && own->is_gone)
			free_source(own);
		else if (own)
			int_map_set_pointer(&kept->sources, all.entries[i].key, own);
	}
	int_map_free(&all);
}

void kept_code_free(struct kept_code *kept)
{
	int_map_free_pointers(&kept->sources, free_source);
	buffer_free(&kept->record);
}
