#include "convert/read/jit/jitdump.h"

#include <inttypes.h>

enum { FLAGS_OFFSET = 32, ROW_FIXED_SIZE = 16 };

const struct framed_format jitdump_format = {"jitdump", JITDUMP_MAGIC, JITDUMP_HEADER_SIZE};

/* Stray flag bits alone do no harm. With no record where the first should be, they are a sign of worse. */
static bool header_is_mangled(const struct jitdump *dump)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	const struct framed_file *framed = &dump->framed;
	struct record first;
	return (dump->flags & ~(uint64_t)JITDUMP_FLAG_ARCH_TIMESTAMP) &&
	       framed->file.size > framed->header_size &&
	       !framed_file_read(framed, framed->header_size, &storage, &first);
}

struct error *jitdump_open(struct jitdump *dump, const char *path)
{
	*dump = (struct jitdump){.pairing.lowest_first_row = UINT64_MAX};
	struct error *error = framed_file_open(&dump->framed, path, &jitdump_format);
	uint8_t bytes[sizeof(uint64_t)];
	if (error || !file_read_at(&dump->framed.file, FLAGS_OFFSET, bytes, sizeof(bytes)))
		return error;
	struct cursor flags = cursor_over(bytes, sizeof(bytes), dump->framed.swap);
	dump->flags = cursor_u64(&flags);
	if (!header_is_mangled(dump))
		return NULL;
	file_close(&dump->framed.file);
	return error_with_remedy(error_new(path,
	                                   "the header is mangled: its flags are 0x%" PRIx64
	                                   ", and no record follows it",
	                                   dump->flags),
	                         "the file may have been copied as text");
}

void jitdump_close(struct jitdump *dump)
{
	file_close(&dump->framed.file);
	vector_free(&dump->entries);
	int_map_free(&dump->pairing.overtaken);
}

bool jitdump_parse_load(const struct record *record, struct jitdump_load *load)
{
	struct cursor body = record->body;
	load->pid = cursor_u32(&body);
	load->tid = cursor_u32(&body);
	load->vma = cursor_u64(&body);
	load->address = cursor_u64(&body) ?: load->vma;
	load->size = cursor_u64(&body);
	load->index = cursor_u64(&body);
	size_t left = cursor_left(&body);
	bool has_code = load->size <= left;
	size_t room = has_code ? left - load->size : left;
	load->name = (const char *)body.at;
	load->name_length = strnlen(load->name, room);
	if (has_code && load->name_length == room && !room) {
		/* Nothing is left for a name, so the code was left out and only happens to match its
		 * length. */
		has_code = false;
		load->name_length = strnlen(load->name, left);
	}
	/* The specification puts the code right after the name. Where the name is padded, it is at the
	 * end. */
	size_t name_size = MIN(load->name_length + 1, room);
	load->padding = has_code ? room - name_size : 0;
	bool name_is_padded = load->padding && !body.at[name_size];
	load->code = has_code ? body.at + (name_is_padded ? room : name_size) : NULL;
	if (name_is_padded)
		load->padding = 0;
	return !body.failed;
}

bool jitdump_parse_move(const struct record *record, struct jitdump_move *move)
{
	struct cursor body = record->body;
	move->pid = cursor_u32(&body);
	move->tid = cursor_u32(&body);
	uint64_t vma = cursor_u64(&body);
	move->old_address = cursor_u64(&body);
	move->address = cursor_u64(&body) ?: vma;
	move->size = cursor_u64(&body);
	move->index = cursor_u64(&body);
	return !body.failed;
}

bool jitdump_parse_unwinding(const struct record *record, struct jitdump_unwinding *unwinding)
{
	struct cursor body = record->body;
	unwinding->size = cursor_u64(&body);
	unwinding->header_size = cursor_u64(&body);
	unwinding->mapped_size = cursor_u64(&body);
	unwinding->data = cursor_take(&body, unwinding->size);
	return !body.failed && unwinding->header_size <= unwinding->size;
}

bool jitdump_parse_rows(const struct record *record, struct jitdump_rows *rows)
{
	*rows = (struct jitdump_rows){.rest = record->body, .row.file = ""};
	rows->address = cursor_u64(&rows->rest);
	rows->left = cursor_u64(&rows->rest);
	return !rows->rest.failed;
}

void jitdump_rows_expect(struct jitdump_rows *rows, const struct jitdump *dump, uint64_t code_size)
{
	if (jitdump_is_written_by_v8(dump))
		rows->span = code_size + JITDUMP_OLD_ROW_BIAS + 1;
}

/* How long the file name at the cursor is, judged by where the next row or the record's padding starts. */
static size_t measure_name(const struct jitdump_rows *rows)
{
	size_t left = cursor_left(&rows->rest), plain = strnlen((const char *)rows->rest.at, left);
	if (!rows->span)
		return plain;
	if (!rows->left)
		return rows->row.file_length < left && left - rows->row.file_length <= sizeof(uint64_t)
		               ? rows->row.file_length
		               : plain;
	for (size_t length = plain; length + 1 + ROW_FIXED_SIZE <= left; length++) {
		struct cursor next = cursor_over(rows->rest.at + length, 1 + ROW_FIXED_SIZE, rows->rest.swap);
		if (!cursor_u8(&next) && cursor_u64(&next) - rows->address < rows->span)
			return length;
	}
	return left;
}

const struct jitdump_row *jitdump_rows_next(struct jitdump_rows *rows)
{
	struct jitdump_row *row = &rows->row;
	if (!rows->left)
		return NULL;
	rows->left--;
	row->address = cursor_u64(&rows->rest);
	row->line = cursor_u32(&rows->rest);
	row->discriminator = cursor_u32(&rows->rest);
	size_t left = cursor_left(&rows->rest);
	if (left >= 2 && !memcmp(rows->rest.at, "\xff", 2)) {
		cursor_take(&rows->rest, 2); /* the same file as the row before */
		return row;
	}
	size_t length = measure_name(rows);
	const char *file = (const char *)cursor_take(&rows->rest, length + 1);
	if (!file || file[length])
		return NULL;
	row->file = file;
	row->file_length = length;
	return row;
}
