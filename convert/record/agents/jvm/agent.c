/* Loads the agent by HotSpot's attach protocol. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/record/agents/agents.h"
#include "convert/record/agents/jvm/listener.h"
#include "convert/record/attach/stream.h"
#include "convert/record/attach/traits.h"

static const char remedy[] = "start it with -agentpath:\"$(jitstack path jvm)\"=paused";

static bool is_jvm(const struct target *target)
{
	return target_has_library(target, "libjvm.so*");
}

/* The answer is a line with a status, and then the agent's result or the reason why it was not loaded. */
static bool agent_returned(const char *answer, const char *result)
{
	const char *rest = text_after(answer, "0\nreturn code: ") ?: text_after(answer, "0\n");
	return rest && (rest = text_after(rest, result)) && (!*rest || *rest == '\n');
}

static struct error *ask_to_load(int connection, const char *library, bool *is_starting)
{
	const char *const words[] = {"1", "load", library, "true", "paused"};
	CLEANUP(buffer_free) struct buffer request = {0}, answer = {0};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		buffer_put_string(&request, words[i]);
	if (!stream_send(connection, request.data, request.size) ||
	    !stream_receive_until(connection, &answer, NULL))
		return error_new(NULL, "the JVM did not answer");
	char *text = (char *)buffer_string(&answer);
	*is_starting = agent_returned(text, "-2"); /* JNI_EDETACHED */
	if (agent_returned(text, "0"))
		return NULL;
	for (char *end; (end = strchr(text, '\n'));)
		*end = ' ';
	return error_new(NULL, "the JVM did not load the agent: %s",
	                 strchrnul(text, ' ') + !!strchr(text, ' '));
}

static struct error *inject(const struct target *target, const char *library)
{
	/* It has a libjvm.so too, and answers SIGQUIT by writing a dump file. */
	if (target_has_library(target, "libj9*.so*"))
		return error_with_remedy(
			error_new(NULL, "the JVM is OpenJ9, and only HotSpot can be attached to"), remedy);
	for (uint64_t deadline = clock_now() + STREAM_TIMEOUT_SECONDS * SECOND;;) {
		AUTO_CLOSE int connection = -1;
		struct error *error = jvm_listener_connect(target, &connection);
		bool is_starting = false;
		error = error ?: ask_to_load(connection, library, &is_starting);
		if (!is_starting || !clock_nap_until(deadline))
			return error ? error_with_remedy(error, remedy) : NULL;
		error_free(error);
	}
}

const struct agent jvm_agent = {
	.runtime = "jvm",
	.program = "java",
	.example = "java -agentpath:\"$(jitstack path jvm)\" -jar app.jar",
	.file = "libjitagent.so",
	.if_missing = "install a JDK, then run configure and make again",
	.variable = AGENT_VARIABLE("JVM"),
	.recognises = is_jvm,
	.inject = inject,
};
