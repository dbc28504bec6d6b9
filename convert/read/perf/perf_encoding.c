#include "convert/read/perf/perf_encoding.h"

size_t perf_record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	size_t start = out->size;
	buffer_put(out, &(struct perf_event_header){type, misc, 0}, sizeof(struct perf_event_header));
	return start;
}

bool perf_record_end(struct buffer *out, size_t start)
{
	if (out->size - start > PERF_RECORD_SIZE_LIMIT) {
		out->size = start;
		return false;
	}
	uint16_t size = ALIGN_UP(out->size - start, sizeof(uint64_t));
	buffer_put_zeros(out, start + size - out->size);
	buffer_patch(out, start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}

void perf_describe_plain_callchains(struct perf_event_attr *attr)
{
	attr->sample_type = (attr->sample_type | PERF_SAMPLE_CALLCHAIN) &
	                    ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = attr->sample_stack_user = attr->exclude_callchain_user = 0;
}

void perf_put_section(struct buffer *out, uint64_t offset, uint64_t size)
{
	buffer_put_u64(out, offset);
	buffer_put_u64(out, size);
}

void perf_put_features(struct buffer *tail, const struct perf_header *header, struct perf_file_layout *layout)
{
	uint64_t offset = layout->data_offset + layout->data_size;
	for (size_t i = 0; i < PERF_FEATURE_COUNT; i++)
		offset += header->features[i].present ? PERF_SECTION_SIZE : 0;
	for (size_t i = 0; i < PERF_FEATURE_COUNT; i++) {
		if (!header->features[i].present)
			continue;
		layout->feature_bits[i / 64] |= 1ULL << i % 64;
		perf_put_section(tail, offset, header->features[i].bytes.size);
		offset += header->features[i].bytes.size;
	}
	for (size_t i = 0; i < PERF_FEATURE_COUNT; i++)
		if (header->features[i].present)
			buffer_put(tail, header->features[i].bytes.data, header->features[i].bytes.size);
}

void perf_put_file_header(struct buffer *out, const struct perf_file_layout *layout)
{
	buffer_put_u64(out, PERF_MAGIC);
	buffer_put_u64(out, PERF_FILE_HEADER_SIZE);
	buffer_put_u64(out, layout->attr_size + PERF_SECTION_SIZE);
	perf_put_section(out, layout->attrs_offset, layout->attrs_size);
	perf_put_section(out, layout->data_offset, layout->data_size);
	perf_put_section(out, 0, 0);
	buffer_put(out, layout->feature_bits, sizeof(layout->feature_bits));
}
