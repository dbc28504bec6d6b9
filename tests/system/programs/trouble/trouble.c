/* The native half of Trouble.java, trouble.js and trouble.rb: it crashes or hangs, when told to. */
#include <stdio.h>
#include <unistd.h>

enum { RETURN, CRASH, HANG };

static volatile int *volatile nowhere = (int *)16;
static volatile long calls;

__attribute__((noinline)) void trouble_in_c(int how, const char *trace)
{
	if (how != RETURN && (puts(trace) < 0 || fflush(stdout)))
		return;
	if (how == CRASH)
		*nowhere = 1;
	for (char byte; how == HANG && read(STDIN_FILENO, &byte, 1);)
		calls++;
	calls++;
}

#if defined(FOR_JAVA)
#include <jni.h>

JNIEXPORT void JNICALL Java_Trouble_act(JNIEnv *env, jclass owner, jint how, jstring trace)
{
	const char *text = (*env)->GetStringUTFChars(env, trace, NULL);
	trouble_in_c(how, text);
	(*env)->ReleaseStringUTFChars(env, trace, text);
}

#elif defined(FOR_JS)
#include <node_api.h>

static napi_value act(napi_env env, napi_callback_info info)
{
	size_t count = 2;
	napi_value arguments[2];
	int32_t how = RETURN;
	char trace[4096] = "";
	napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
	napi_get_value_int32(env, arguments[0], &how);
	napi_get_value_string_utf8(env, arguments[1], trace, sizeof(trace), NULL);
	trouble_in_c(how, trace);
	calls++;
	return NULL;
}

NAPI_MODULE_INIT()
{
	napi_define_properties(env, exports, 1, &(napi_property_descriptor){"act", NULL, act});
	return exports;
}

#elif defined(FOR_RUBY)
#include <ruby.h>

static VALUE act(VALUE self, VALUE how, VALUE trace)
{
	trouble_in_c(NUM2INT(how), StringValueCStr(trace));
	calls++;
	return Qnil;
}

void Init_trouble(void)
{
	rb_define_global_function("act", act, 2);
}
#endif
