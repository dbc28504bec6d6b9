#include "convert/record/agents/node/inspector.h"

#include <endian.h>
#include <stdio.h>

#include "common/base/text.h"
#include "convert/record/attach/stream.h"

/* RFC 6455. */
enum {
	FINAL_TEXT_FRAME = 0x81,
	MASKED = 0x80,
	LENGTH_IN_TWO_BYTES = 126,
	LENGTH_IN_EIGHT_BYTES = 127,
	MASK_SIZE = 4
};

static const char upgrade_headers[] =
	"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
	"Sec-WebSocket-Key: aml0c3RhY2sgYXR0YWNoIQ==\r\n";

const char *json_text_at(json_object *object, const char *pointer)
{
	json_object *found = NULL;
	return object && !json_pointer_get(object, pointer, &found) && found ? json_object_get_string(found)
	                                                                     : "";
}

/* Returns the connection, with the response's head read; or -1. */
static int http_get(const struct target *target, const struct tcp_listener *listener, const char *path,
                    const char *headers, struct buffer *head)
{
	AUTO_CLOSE int connection = target_socket(target, listener->address.any.sa_family, SOCK_STREAM);
	AUTO_FREE char *request = xformat("GET %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", path, headers);
	return stream_connect(connection, &listener->address.any, listener->address_size) &&
	                       stream_send(connection, request, strlen(request)) &&
	                       stream_receive_until(connection, head, "\r\n\r\n")
	               ? fd_take(&connection)
	               : -1;
}

static json_object *list_sessions(const struct target *target, const struct tcp_listener *listener)
{
	static const char length_header[] = "Content-Length:";
	CLEANUP(buffer_free) struct buffer head = {0}, body = {0};
	AUTO_CLOSE int connection = http_get(target, listener, "/json/list", "", &head);
	const char *length = strcasestr(buffer_string(&head), length_header);
	return length && stream_receive(connection, &body, strtoul(length + strlen(length_header), NULL, 10))
	               ? json_tokener_parse(buffer_string(&body))
	               : NULL;
}

bool inspector_ask_for_id(const struct target *target, struct inspector_address *address)
{
	AUTO_JSON json_object *sessions = list_sessions(target, &address->listener);
	snprintf(address->id, sizeof(address->id), "%s", json_text_at(sessions, "/0/id"));
	return text_equal(json_text_at(sessions, "/0/type"), "node");
}

int inspector_connect(const struct target *target, const struct inspector_address *address)
{
	CLEANUP(buffer_free) struct buffer head = {0};
	AUTO_FREE char *path = xformat("/%s", address->id);
	AUTO_CLOSE int connection = http_get(target, &address->listener, path, upgrade_headers, &head);
	return text_after(buffer_string(&head), "HTTP/1.1 101") ? fd_take(&connection) : -1;
}

char *inspector_request(int id, const char *method, json_object *parameters)
{
	AUTO_JSON json_object *request = json_object_new_object();
	json_object_object_add(request, "id", json_object_new_int(id));
	json_object_object_add(request, "method", json_object_new_string(method));
	json_object_object_add(request, "params", parameters);
	return xstrdup(json_object_to_json_string_ext(request, JSON_C_TO_STRING_PLAIN));
}

/* A client must mask what it sends, and a mask of zeros will do. */
bool inspector_send(int connection, const char *text)
{
	CLEANUP(buffer_free) struct buffer frame = {0};
	size_t length = strlen(text);
	buffer_put_u8(&frame, FINAL_TEXT_FRAME);
	buffer_put_u8(&frame, MASKED | MIN(length, LENGTH_IN_TWO_BYTES));
	if (length >= LENGTH_IN_TWO_BYTES)
		buffer_put_u16(&frame, htobe16(length));
	buffer_put_zeros(&frame, MASK_SIZE);
	buffer_put_text(&frame, text);
	return length <= UINT16_MAX && stream_send(connection, frame.data, frame.size);
}

json_object *inspector_receive(int connection)
{
	CLEANUP(buffer_free) struct buffer head = {0}, text = {0};
	if (!stream_receive(connection, &head, 2) || head.data[0] != FINAL_TEXT_FRAME)
		return NULL;
	uint64_t length = head.data[1];
	size_t extra = length == LENGTH_IN_TWO_BYTES ? 2 : length == LENGTH_IN_EIGHT_BYTES ? 8 : 0;
	if (!stream_receive(connection, &head, extra))
		return NULL;
	for (size_t i = 0; i < extra; i++)
		length = (i ? length << 8 : 0) | head.data[2 + i];
	return stream_receive(connection, &text, length) ? json_tokener_parse(buffer_string(&text)) : NULL;
}
