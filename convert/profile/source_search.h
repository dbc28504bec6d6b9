/* Finds the source files of a profile: in a project, where build tools keep them, and anywhere below the
 * directories that the user names. */
#pragma once

#include "convert/profile/profile.h"

/* The current directory, and the one that holds the input if that is a recording. */
struct path_list list_projects(const struct input *input);
/* The real path of a file that is named by a relative one, for the caller to free. NULL unless exactly one
 * fits. */
char *find_in_project(const char *project, const char *path);
/* Adds the directories in the project that may hold those of packages. */
void list_source_roots(const char *project, struct path_list *roots);

/* Pairs each path with the file that shares the most trailing components with it. Sets `found`, from the
 * string of each site's file to a path that the caller frees. A file with two equally good matches gets "",
 * since the wrong source is worse than none. */
void search_source_folders(const struct profile *profile, const struct name_list *folders,
                           struct int_map *found);
