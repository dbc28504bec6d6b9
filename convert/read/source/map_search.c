#include "convert/read/source/map_search.h"

#include "common/base/text.h"
#include "convert/read/source/url.h"

enum { MOST_MEBIBYTES = 512 };

static const char what[] = "a script or source map";

static void read_script_file(struct found_map *found, const char *path, const struct file_view *view)
{
	if (*path != '/')
		return;
	struct error *error = view->open(view->context, path, &found->script_file)
	                              ?: file_read_all(&found->script_file, what, MOST_MEBIBYTES,
	                                               &found->script.bytes, &found->script.size);
	if (error)
		file_close(&found->script_file);
	error_free(error);
}

static void use_own_text(struct found_map *found, const struct script *script)
{
	file_close(&found->script_file);
	free(found->script.bytes);
	found->script = (struct script_text){xstrdup(script->text), strlen(script->text)};
}

/* Chooses between the file's text and V8's. True if another script has taken the place of the one that ran,
 * and has the same map. A file that merely has the script's name, as a source has, is passed over. */
static bool choose_text(struct found_map *found, const char *path, const struct script *script,
                        const struct file_view *view)
{
	AUTO_FREE char *own_url = script ? script_map_url(script->text, strlen(script->text)) : NULL;
	if (!own_url || !text_after(own_url, "data:"))
		read_script_file(found, path, view);
	if (!script)
		return false;
	bool has_file = found->script_file.path;
	ptrdiff_t wrapper =
		has_file ? script_wrapper_size(script, found->script.bytes, found->script.size) : -1;
	if (wrapper >= 0) {
		found->wrapper_size = wrapper;
		return false;
	}
	AUTO_FREE char *files_url = has_file ? script_map_url(found->script.bytes, found->script.size) : NULL;
	use_own_text(found, script);
	return has_file && (!own_url || (files_url && text_equal(files_url, own_url)));
}

static struct error *open_map(struct found_map *found, const char *script_path, const char *url,
                              const struct file_view *view)
{
	if (!url) {
		found->path = xformat("%s.map", script_path);
		if (*script_path == '/')
			error_free(view->open(view->context, found->path, &found->file));
		return NULL;
	}
	AUTO_FREE char *without_query = xmemdup(url, strcspn(url, "?#"));
	found->path = url_resolve(script_path, without_query);
	if (*found->path != '/')
		return error_new(script_path, "its source map, %s, is not a local file", url);
	return view->open(view->context, found->path, &found->file);
}

/* With no script beside it to vouch for it, a map must not even have been renamed. */
static struct error *check_times(struct found_map *found, const struct script *script)
{
	uint64_t loaded = script->facts.loaded_after;
	struct file_times map = file_times(&found->file);
	bool has_script = found->script_file.path;
	if (!loaded || (has_script ? map.written : map.changed) <= loaded)
		return NULL;
	found->is_doubtful = has_script && file_times(&found->script_file).written > loaded;
	return found->is_doubtful ? NULL
	                          : error_new(found->path, "the map is newer than the script that ran");
}

struct error *map_search(struct found_map *found, const char *script_path, const struct script *script,
                         const struct file_view *view)
{
	*found = (struct found_map){0};
	bool is_replaced = choose_text(found, script_path, script, view);
	char *url = script_map_url(found->script.bytes, found->script.size);
	if (url && text_after(url, "data:")) {
		found->data_url = url;
		found->path = xstrdup(script_path);
		return NULL;
	}
	struct error *error = open_map(found, script_path, url, view);
	free(url);
	if (error || !found->file.path)
		return error;
	if (is_replaced)
		return error_new(script_path, "the file is not the script that ran, so its map is not used");
	return file_check_size(&found->file, what, MOST_MEBIBYTES)
	               ?: script && !view->is_checked ? check_times(found, script)
	                                              : NULL;
}

bool script_names_no_map_file(const struct script *script, const struct file_view *view)
{
	CLEANUP(found_map_free) struct found_map found = {0};
	AUTO_FREE char *url = script_map_url(script->text, strlen(script->text));
	if (url && !text_after(url, "data:"))
		error_free(open_map(&found, script->name, url, view));
	return url && !found.file.path;
}

struct error *found_map_read(const struct found_map *found, char **json)
{
	CLEANUP(buffer_free) struct buffer data = {0};
	size_t size;
	if (!found->data_url)
		return file_read_all(&found->file, what, MOST_MEBIBYTES, json, &size);
	*json = xstrdup(url_put_data(&data, found->data_url) ? buffer_string(&data) : "");
	return NULL;
}

void found_map_free(struct found_map *found)
{
	free(found->data_url);
	free(found->path);
	file_close(&found->file);
	file_close(&found->script_file);
	script_text_free(&found->script);
}
