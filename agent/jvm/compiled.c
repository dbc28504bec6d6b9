#include "agent/jvm/compiled.h"

#include <jvmticmlr.h>
#include <pthread.h>
#include <stdatomic.h>

#include "agent/core/writer.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/method_cache.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

enum { RECORDED_SLOTS = 1 << 17, CODE_ALIGNMENT_SHIFT = 8 };

/* One load in the making. The buffers hold arrays, and are kept from one load to the next. */
static struct builder {
	jvmtiEnv *jvmti;
	JNIEnv *jni;
	struct method_cache methods;
	struct buffer name, rows, scopes, ranges;
	struct buffer path; /* the numbers of the previous PcDesc's scopes, outermost first */
	bool is_coarse;     /* the code has positions at its calls and safepoints alone */
} shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_to_forget_names;

/* A fingerprint of the last load at each address. Two addresses in one slot cost only a repeat. */
static _Atomic uint32_t recorded[RECORDED_SLOTS];

static const struct method_entry *find_method(struct builder *builder, jmethodID id)
{
	return method_cache_get(&builder->methods, builder->jvmti, builder->jni, id);
}

/* Returns the innermost scope's number. Neighbouring PcDescs mostly share their callers, and so do we. */
static uint32_t add_scopes(struct builder *builder, const PCStackInfo *stack)
{
	uint32_t number = 0;
	for (size_t depth = 0; depth < (size_t)stack->numstackframes && !builder->scopes.failed; depth++) {
		size_t frame = stack->numstackframes - 1 - depth;
		struct inline_scope scope = {number, stack->bcis[frame], (uintptr_t)stack->methods[frame]};
		if (depth < BUFFER_COUNT(builder->path, uint32_t)) {
			number = BUFFER_ITEMS(builder->path, uint32_t)[depth];
			const struct inline_scope *old =
				&BUFFER_ITEMS(builder->scopes, struct inline_scope)[number - 1];
			if (old->method_id == scope.method_id && old->position == scope.position)
				continue;
			builder->path.size = depth * sizeof(uint32_t);
		}
		find_method(builder, stack->methods[frame]);
		buffer_put(&builder->scopes, &scope, sizeof(scope));
		number = BUFFER_COUNT(builder->scopes, struct inline_scope);
		buffer_put_u32(&builder->path, number);
	}
	return number;
}

/* The innermost method that has lines. */
static void add_row(struct builder *builder, uint32_t offset, const PCStackInfo *stack)
{
	for (jint frame = 0; frame < stack->numstackframes; frame++) {
		const struct method_entry *method = find_method(builder, stack->methods[frame]);
		if (!method || !method->row_count || !*method->file)
			continue;
		const struct line_row *row = method_row(method, stack->bcis[frame]);
		bool is_inlined = frame + 1 < stack->numstackframes || row->origin.function;
		const char *file = row->origin.file ? method->texts + row->origin.file : method->file;
		line_rows_add(&builder->rows, (struct line_row){offset, row->line, is_inlined, file});
		return;
	}
}

/* A PcDesc describes the instructions before its pc, so its row starts at the previous one's. */
static void add_pc_desc(struct builder *builder, const struct compiled_method *method,
                        const PCStackInfo *stack)
{
	uint32_t start = scope_ranges_end(&builder->ranges);
	uint64_t end = (uintptr_t)stack->pc - (uintptr_t)method->start;
	if (end <= start || end > method->size || stack->numstackframes < 1)
		return;
	scope_ranges_add(&builder->ranges, end, add_scopes(builder, stack), builder->is_coarse);
	/* A recorder takes the lines from the journal. */
	if (!writer_is_for_recorder())
		add_row(builder, start, stack);
}

static const jvmtiCompiledMethodLoadInlineRecord *find_inline_record(const struct compiled_method *method)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = method->compile_info;
	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	return (const void *)header;
}

/* The time of the event does not tell: a compilation may have begun before we came and ended afterwards. */
static bool is_coarse(const struct compiled_method *method, const struct hotspot_nmethod *nmethod)
{
	const jvmtiCompiledMethodLoadInlineRecord *record = find_inline_record(method);
	if (internals_all_code_is_fine())
		return false;
	return record && nmethod->compile_id ? hotspot_is_coarse(nmethod, record->numpcs) : method->is_old;
}

static void add_pc_descs(struct builder *builder, const struct compiled_method *method)
{
	const jvmtiCompiledMethodLoadInlineRecord *record = find_inline_record(method);
	if (record) {
		for (jint i = 0; i < record->numpcs; i++)
			add_pc_desc(builder, method, &record->pcinfo[i]);
		return;
	}
	for (size_t i = 0; i < method->map_length; i++) {
		jmethodID id = method->id;
		jint index = (jint)method->map[i].location;
		add_pc_desc(builder, method,
		            &(PCStackInfo){(void *)method->map[i].start_address, 1, &id, &index});
	}
}

static void build_and_write(struct builder *builder, const struct compiled_method *method,
                            struct code_load *load)
{
	if (atomic_exchange(&is_to_forget_names, false))
		method_cache_clear(&builder->methods);
	method_cache_trim(&builder->methods);
	builder->name.size = builder->rows.size = builder->scopes.size = builder->ranges.size =
		builder->path.size = 0;
	const struct method_entry *outer = find_method(builder, method->id);
	buffer_put_text(&builder->name, outer ? outer->name : "[unknown]");
	buffer_put_text(&builder->name, outer ? outer->signature : "");
	add_pc_descs(builder, method);

	load->name = buffer_string(&builder->name);
	code_load_use_tables(load, &builder->rows, &builder->scopes, &builder->ranges);
	/* A failed buffer makes the writer stop and say why. Half a table would give wrong frames. */
	builder->methods.new_records.failed |= builder->name.failed || builder->rows.failed ||
	                                       builder->scopes.failed || builder->ranges.failed ||
	                                       builder->path.failed;
	writer_load(load, &builder->methods.new_records);
}

static _Atomic uint32_t *recorded_slot(const void *start)
{
	return &recorded[((uintptr_t)start >> CODE_ALIGNMENT_SHIFT) % RECORDED_SLOTS];
}

void compiled_method_load(jvmtiEnv *jvmti, JNIEnv *jni, const struct compiled_method *method)
{
	jboolean is_native = JNI_FALSE;
	(*jvmti)->IsMethodNative(jvmti, method->id, &is_native);
	struct code_load load = code_load_of(method->start, method->size, NULL,
	                                     is_native ? JOURNAL_CODE_NATIVE_WRAPPER : JOURNAL_CODE_METHOD);
	load.method = (uintptr_t)method->id;
	struct hotspot_nmethod nmethod = internals_describe_code(&load);
	uint64_t identity = nmethod.compile_id ^ load.method << 20 ^ (uintptr_t)load.start * load.size;
	uint32_t fingerprint = hash_word(identity) | 1;
	if (load.frame_size >= 0)
		load.frame_style = load.frame_size ? FRAME_SIZED : FRAME_NONE;

	if (atomic_exchange(recorded_slot(load.start), fingerprint) == fingerprint)
		return;
	pthread_mutex_lock(&lock);
	shared.jvmti = jvmti;
	shared.jni = jni;
	shared.is_coarse = is_coarse(method, &nmethod);
	build_and_write(&shared, method, &load);
	pthread_mutex_unlock(&lock);
}

void compiled_method_unload(const void *start)
{
	*recorded_slot(start) = 0;
	writer_unload(start);
}

void compiled_methods_redefined(void)
{
	pthread_mutex_lock(&lock);
	method_cache_clear(&shared.methods);
	pthread_mutex_unlock(&lock);
}

void compiled_methods_forget_names(void)
{
	is_to_forget_names = true;
}

void compiled_methods_forget(void)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < RECORDED_SLOTS; i++)
		recorded[i] = 0;
	method_cache_clear(&shared.methods);
	/* A failed buffer stays so. */
	BUFFERS_FREE(&shared.methods.new_records, &shared.name, &shared.rows, &shared.scopes, &shared.ranges,
	             &shared.path);
	pthread_mutex_unlock(&lock);
}
