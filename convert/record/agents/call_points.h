/* The sockets on which the recorder listens for agents. An agent of a launched command connects as it loads,
 * and any agent reconnects if its host has closed its connection. Anyone can see a socket's name, but only
 * agents have the password. A zeroed set is empty. */
#pragma once

#include "common/base/error.h"
#include "common/base/vector.h"
#include "convert/record/target.h"

struct call_point {
	int socket;
	char *address; /* NAME:PASSWORD. It lasts until call_points_free */
};

struct call_points {
	struct call_point *items;
	size_t count, capacity;
	char password[2 * sizeof(uint64_t) + 1];
};

/* Adds a socket that the target process can reach and will trust; with a NULL target, one for our own
 * descendants. */
struct error *call_points_add(struct call_points *points, const struct target *target, const char **address);
/* Closes the sockets, so that later connections are refused. */
void call_points_close(struct call_points *points);
void call_points_free(struct call_points *points);
