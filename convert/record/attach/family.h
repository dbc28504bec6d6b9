/* Finds the processes of a service: the descendants of some, or the members of a cgroup. The recorder and its
 * own descendants are never among them. */
#pragma once

#include "convert/read/proc.h"

/* Adds the descendants of the processes in the list to it. */
void family_add_descendants(struct id_list *family);
/* Adds the processes in a cgroup's directory and in those below it. There are none if it does not exist. */
void family_add_cgroup(struct id_list *family, const char *directory);
/* `name` is a directory, a path as in /proc/PID/cgroup, or the name of a unit of systemd's system.slice. The
 * caller frees the directory. */
struct error *cgroup_find(const char *name, char **directory);
