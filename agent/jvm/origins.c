/* A class's origin is the URL in the code source of its protection domain. */
#include "agent/jvm/origins.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/core/writer.h"
#include "agent/jvm/fields.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/references.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/vm/hotspot/java_names.h"

enum { KNOWN_SLOTS = 1 << 12 };

static struct java_field class_domain = {"protectionDomain", "Ljava/security/ProtectionDomain;"},
			 domain_source = {"codesource", "Ljava/security/CodeSource;"},
			 source_url = {"location", "Ljava/net/URL;"},
			 url_protocol = {"protocol", "Ljava/lang/String;"},
			 url_path = {"path", "Ljava/lang/String;"};
/* Before JDK 25 the domain is in a hidden field. */
static jobject(JNICALL *get_hidden_domain)(JNIEnv *jni, jclass class);

static struct {
	pthread_mutex_t lock;
	struct known_origin {
		uint64_t hash; /* of its URL */
		uint32_t number;
	} slots[KNOWN_SLOTS];
	uint32_t count, last_number;
} known = {PTHREAD_MUTEX_INITIALIZER};

/* The launcher keeps the main class in a static field. */
static _Atomic jclass launcher;
static _Atomic jfieldID launcher_main_class;
static atomic_bool main_class_is_known;

void origins_start(void)
{
	get_hidden_domain = internals_export("JVM_GetProtectionDomain");
}

static void journal_numbered_text(enum journal_record_kind kind, uint32_t number, struct buffer *text)
{
	CLEANUP(buffer_free) struct buffer record = {0};
	size_t start = record_begin(&record, kind, clock_now());
	buffer_put_uleb(&record, number);
	buffer_put_string(&record, buffer_string(text));
	record_end(&record, start);
	writer_journal(&record);
}

static struct known_origin *find_slot(uint64_t hash)
{
	size_t at = hash % KNOWN_SLOTS;
	while (known.slots[at].number && known.slots[at].hash != hash)
		at = (at + 1) % KNOWN_SLOTS;
	return &known.slots[at];
}

static void clear_known(void)
{
	if (known.count)
		memset(known.slots, 0, sizeof(known.slots));
	known.count = 0;
}

static uint32_t number_of(struct buffer *url)
{
	CLEANUP(buffer_free) struct buffer path = {0};
	uint64_t hash = hash_bytes(url->data, url->size, 0);
	pthread_mutex_lock(&known.lock);
	if (known.count > KNOWN_SLOTS / 2)
		clear_known();
	struct known_origin *slot = find_slot(hash);
	if (!slot->number) {
		*slot = (struct known_origin){hash, ++known.last_number};
		known.count++;
		java_put_origin(&path, buffer_string(url));
		journal_numbered_text(JOURNAL_ORIGIN, slot->number, &path);
	}
	uint32_t number = slot->number;
	pthread_mutex_unlock(&known.lock);
	return number;
}

static void put_url(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, struct buffer *out)
{
	jobject domain = get_hidden_domain ? get_hidden_domain(jni, class)
	                                   : field_object(jvmti, jni, class, &class_domain);
	jobject url = field_object(jvmti, jni, field_object(jvmti, jni, domain, &domain_source), &source_url);
	if (!url)
		return;
	field_put_text(jvmti, jni, url, &url_protocol, out);
	buffer_put_u8(out, ':');
	field_put_text(jvmti, jni, url, &url_path, out);
}

static void journal_main_class(const char *signature, uint32_t origin)
{
	CLEANUP(buffer_free) struct buffer package = {0};
	const char *slash = strrchr(signature, '/');
	if (slash)
		java_put_class_name(&package, signature + 1, slash - signature - 1);
	journal_numbered_text(JOURNAL_MAIN_CLASS, origin, &package);
	main_class_is_known = true;
}

static void seek_main_class(jvmtiEnv *jvmti, JNIEnv *jni)
{
	CLEANUP(buffer_free) struct buffer url = {0};
	jclass class = (*jni)->GetStaticObjectField(jni, launcher, launcher_main_class);
	char *signature;
	if (!class || (*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
		return;
	/* For `java Main.java`, the launcher starts the compiler, which starts the program. */
	if (!text_after(signature, "Lcom/sun/tools/javac/launcher/")) {
		put_url(jvmti, jni, class, &url);
		journal_main_class(signature, url.size ? number_of(&url) : 0);
	}
	(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
}

uint32_t origins_note_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const char *signature)
{
	CLEANUP(buffer_free) struct buffer url = {0};
	if (!jni || !references_begin(jni))
		return 0;
	put_url(jvmti, jni, class, &url);
	uint32_t number = url.size ? number_of(&url) : 0;
	if (!launcher && text_equal(signature, "Lsun/launcher/LauncherHelper;")) {
		launcher_main_class = fields_find(jvmti, class, "appClass", "Ljava/lang/Class;");
		launcher = launcher_main_class ? (*jni)->NewGlobalRef(jni, class) : NULL;
	}
	if (!main_class_is_known && text_ends_with(buffer_string(&url), ".java"))
		journal_main_class(signature, number);
	if (!main_class_is_known && launcher)
		seek_main_class(jvmti, jni);
	references_end(jni);
	return number;
}

void origins_forget(void)
{
	pthread_mutex_lock(&known.lock);
	clear_known();
	main_class_is_known = false;
	pthread_mutex_unlock(&known.lock);
}
