/* Pyroscope and Parca. Each takes a series: some labels, and a gzipped pprof. */
#include "convert/record/push/protocol.h"
#include "convert/write/json_stream.h"
#include "convert/write/numbers.h"
#include "convert/write/pprof.h"
#include "convert/write/protobuf.h"

/* The fields of Pyroscope's push.v1.PushRequest. */
enum { REQUEST_SERIES = 1 };
enum { SERIES_LABELS = 1, SERIES_SAMPLES };
enum { LABEL_NAME = 1, LABEL_VALUE };
enum { SAMPLE_RAW_PROFILE = 1 };

/* As the servers name Go's profiles. */
static const char *series_name(const struct parcel *parcel)
{
	static const char *const names[EVENT_KIND_COUNT] = {[EVENT_CPU_TIME] = "process_cpu",
	                                                    [EVENT_OFF_CPU] = "off_cpu",
	                                                    [EVENT_ALLOC] = "memory",
	                                                    [EVENT_LIVE] = "memory"};
	return names[parcel->event.kind] ?: profile_text(parcel->profile, parcel->event.name);
}

/* A duration would make a delta of the live objects, which Parca then adds up over time. */
static void put_gzipped_pprof(struct buffer *out, const struct parcel *parcel)
{
	pprof_encode(out, parcel->profile,
	             (struct time_range){parcel->when.start,
	                                 parcel->event.kind == EVENT_LIVE ? 0 : parcel->when.length});
	gzip_in_place(out);
}

static void put_pyroscope_label(struct buffer *series, const char *name, const char *value)
{
	CLEANUP(buffer_free) struct buffer label = {0};
	protobuf_text(&label, LABEL_NAME, name);
	protobuf_text(&label, LABEL_VALUE, value);
	protobuf_message(series, SERIES_LABELS, &label);
}

static void encode_for_pyroscope(struct buffer *body, const struct parcel *parcel)
{
	CLEANUP(buffer_free) struct buffer series = {0}, sample = {0}, pprof = {0};
	put_pyroscope_label(&series, "__name__", series_name(parcel));
	/* Otherwise it takes allocations for running totals, and subtracts each from the next. */
	put_pyroscope_label(&series, "__delta__", "false");
	vector_each (label, parcel->labels)
		put_pyroscope_label(&series, label->key, label->value);
	put_gzipped_pprof(&pprof, parcel);
	protobuf_message(&sample, SAMPLE_RAW_PROFILE, &pprof);
	protobuf_message(&series, SERIES_SAMPLES, &sample);
	protobuf_message(body, REQUEST_SERIES, &series);
}

static void put_parca_label(struct json_stream *json, const char *name, const char *value)
{
	json_open(json, NULL, '{');
	json_put_text(json, "name", name);
	json_put_text(json, "value", value);
	json_close(json, '}');
}

static void encode_for_parca(struct buffer *body, const struct parcel *parcel)
{
	CLEANUP(buffer_free) struct buffer pprof = {0};
	struct json_stream labels = {body};
	buffer_put_text(body, "{\"series\":[{\"labels\":{\"labels\":[");
	put_parca_label(&labels, "__name__", series_name(parcel));
	vector_each (label, parcel->labels)
		put_parca_label(&labels, label->key, label->value);
	buffer_put_text(body, "]},\"samples\":[{\"raw_profile\":\"");
	put_gzipped_pprof(&pprof, parcel);
	put_base64(body, pprof.data, pprof.size);
	buffer_put_text(body, "\"}]}],\"normalized\":true}");
}

const struct protocol pyroscope_protocol = {
	.name = "pyroscope",
	.path = "/push.v1.PusherService/Push",
	.content_type = "application/proto",
	.service_key = "service_name",
	.host_key = "hostname",
	.container_key = "container_id",
	.encode = encode_for_pyroscope,
};

const struct protocol parca_protocol = {
	.name = "parca",
	.path = "/api/profiles/writeraw",
	.content_type = "application/json",
	.service_key = "service_name",
	.host_key = "hostname",
	.container_key = "container_id",
	.encode = encode_for_parca,
};
