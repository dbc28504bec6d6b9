/* A client of Node's inspector: JSON messages over a WebSocket. */
#pragma once

#include <json.h>

#include "convert/record/attach/listeners.h"

#define AUTO_JSON CLEANUP(json_put_indirect)
static inline void json_put_indirect(json_object **object)
{
	json_object_put(*object);
}

enum { INSPECTOR_ID_LENGTH = 36 };

struct inspector_address {
	struct tcp_listener listener;
	char id[INSPECTOR_ID_LENGTH + 1]; /* the path of its WebSocket */
};

/* Fills in the id by an HTTP request. False if what listens there is no inspector, or does not publish its
 * id. */
bool inspector_ask_for_id(const struct target *target, struct inspector_address *address);
/* Returns the connection, or -1. */
int inspector_connect(const struct target *target, const struct inspector_address *address);
/* A request's text, for the caller to free. It takes `parameters` over. */
char *inspector_request(int id, const char *method, json_object *parameters);
bool inspector_send(int connection, const char *text);
/* The next answer or event, which the caller owns; NULL at the connection's end or after a long silence. */
json_object *inspector_receive(int connection);
/* The text at a JSON pointer such as "/result/type"; "" if there is none. */
const char *json_text_at(json_object *object, const char *pointer);
