#include "convert/resolve/objects_in_parts.h"

#include "common/base/text.h"
#include "convert/io/zstd_reader.h"
#include "convert/read/perf/perf_parts.h"

/* False if there is no such file. Whoever reads the part itself tells of its faults. */
static bool read_objects(struct object_index *index, const char *path, uint64_t time)
{
	struct framed_file framed = {0};
	struct error *error = framed_file_open(&framed, path, &journal_format);
	bool is_open = !error;
	error_free(error);
	if (is_open && framed.time == time) {
		struct record_scan scan = record_scan_start(&framed);
		for (struct record record; record_scan_next(&scan, &record);)
			if (journal_kind_is_about_object(record.kind) || record.kind == JOURNAL_THINNING)
				object_index_add(index, &record);
		error_free(record_scan_finish(&scan));
	}
	file_close(&framed.file);
	return is_open;
}

static void read_parts(struct object_index *index, const struct framed_file *own)
{
	const char *name = path_last_part(own->file.path);
	int length = (int)(strlen(name) - (text_ends_with(name, ZSTD_SUFFIX) ? strlen(ZSTD_SUFFIX) : 0));
	AUTO_FREE char *own_part = path_folder(own->file.path), *folder = xformat("%s/..", own_part);
	CLEANUP(perf_parts_free) struct perf_parts parts = perf_parts_hold(folder);
	vector_each (part, &parts) {
		AUTO_FREE char *plain = xformat("%s/%.*s", part->path, length, name),
			       *compressed = xformat("%s" ZSTD_SUFFIX, plain);
		if (!read_objects(index, plain, own->time))
			read_objects(index, compressed, own->time);
	}
}

const struct object_index *objects_in_parts_find(struct objects_in_parts *objects,
                                                 const struct journal *journal)
{
	struct object_index *index = int_map_get_pointer(&objects->indexes, journal->framed.time);
	if (!index) {
		int_map_set_pointer(&objects->indexes, journal->framed.time,
		                    index = xcalloc(1, sizeof(*index)));
		read_parts(index, &journal->framed);
	}
	return index;
}

static void free_index(void *index)
{
	object_index_free(index);
	free(index);
}

void objects_in_parts_free(struct objects_in_parts *objects)
{
	int_map_free_pointers(&objects->indexes, free_index);
}
