#include "agent/jvm/fields.h"

#include "common/base/text.h"
#include "common/vm/hotspot/java_names.h"

struct java_field java_thread_id = {"tid", "J"}, java_thread_in_vm = {"eetop", "J"};

static bool is_named(jvmtiEnv *jvmti, jclass class, jfieldID id, const char *name, const char *signature)
{
	char *its_name, *its_signature;
	if ((*jvmti)->GetFieldName(jvmti, class, id, &its_name, &its_signature, NULL) != JVMTI_ERROR_NONE)
		return false;
	bool is_equal = text_equal(its_name, name) && text_equal(its_signature, signature);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)its_name);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)its_signature);
	return is_equal;
}

jfieldID fields_find(jvmtiEnv *jvmti, jclass class, const char *name, const char *signature)
{
	jint count;
	jfieldID *ids, found = NULL;
	if ((*jvmti)->GetClassFields(jvmti, class, &count, &ids) != JVMTI_ERROR_NONE)
		return NULL;
	for (jint i = 0; !found && i < count; i++)
		if (is_named(jvmti, class, ids[i], name, signature))
			found = ids[i];
	(*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
	return found;
}

/* The object's ancestor that extends Object. A subclass may have a field of the same name. */
static jclass base_class(JNIEnv *jni, jobject object)
{
	jclass base = NULL, class = (*jni)->GetObjectClass(jni, object);
	for (jclass super; (super = (*jni)->GetSuperclass(jni, class)); class = super) {
		(*jni)->DeleteLocalRef(jni, base);
		base = class;
	}
	(*jni)->DeleteLocalRef(jni, class);
	return base;
}

static jfieldID id_of(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field)
{
	if (object && !field->id) {
		jclass base = base_class(jni, object);
		field->id = fields_find(jvmti, base, field->name, field->signature);
		(*jni)->DeleteLocalRef(jni, base);
	}
	return object ? field->id : NULL;
}

jobject field_object(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field)
{
	jfieldID id = id_of(jvmti, jni, object, field);
	return id ? (*jni)->GetObjectField(jni, object, id) : NULL;
}

jlong field_long(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field)
{
	jfieldID id = id_of(jvmti, jni, object, field);
	return id ? (*jni)->GetLongField(jni, object, id) : 0;
}

void string_put_text(JNIEnv *jni, jstring string, struct buffer *out)
{
	const char *text = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
	if (!text)
		return;
	java_put_text(out, text, strlen(text));
	(*jni)->ReleaseStringUTFChars(jni, string, text);
}

void field_put_text(jvmtiEnv *jvmti, JNIEnv *jni, jobject object, struct java_field *field,
                    struct buffer *out)
{
	jstring string = field_object(jvmti, jni, object, field);
	string_put_text(jni, string, out);
	(*jni)->DeleteLocalRef(jni, string);
}
