/* Finds a script's source map, and makes sure that it belongs to the script that ran. The recorder does this
 * to keep the map, and the converter to apply it. Only local files are read. */
#pragma once

#include "convert/read/source/script.h"
#include "convert/read/source/script_text.h"

/* The files of a process, or copies of them. */
struct file_view {
	struct error *(*open)(const void *context, const char *path, struct file *file);
	const void *context;
	bool is_checked; /* the times of these files were checked as they were copied, and mean nothing now */
};

/* With neither `data_url` nor an open `file`, the script has no map. */
struct found_map {
	char *data_url;
	struct file file;
	char *path; /* the map's as the process knows it, or the script's if that holds the map */
	struct file script_file;   /* open if it has the text that ran */
	struct script_text script; /* the text that the map describes; not indexed */
	size_t wrapper_size;       /* how many bytes a loader put before that text */
	/* The script and its map were both written after the script may have been loaded. The script is
	 * the same, but other sources can give the same script. */
	bool is_doubtful;
};

/* Without `script`, the files at hand are taken on trust. Free the result whether or not this succeeds. */
struct error *map_search(struct found_map *found, const char *script_path, const struct script *script,
                         const struct file_view *view);
/* True if the script's map is missing or inline, which takes no reading of the script's own file to tell. */
bool script_names_no_map_file(const struct script *script, const struct file_view *view);
/* The map's text, for the caller to free. */
struct error *found_map_read(const struct found_map *found, char **json);
void found_map_free(struct found_map *found);
