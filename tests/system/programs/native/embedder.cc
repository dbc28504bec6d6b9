// A program that embeds V8, and installs the agent as the manual describes. Its argument is the agent's path.
#include <dlfcn.h>
#include <jitstack/v8_agent.h>
#include <libplatform/libplatform.h>
#include <v8.h>

int main(int, char **argv)
{
	auto platform = v8::platform::NewDefaultPlatform();
	v8::V8::InitializePlatform(platform.get());
	v8::V8::Initialize();
	v8::Isolate::CreateParams parameters;
	parameters.array_buffer_allocator = v8::ArrayBuffer::Allocator::NewDefaultAllocator();
	v8::Isolate *isolate = v8::Isolate::New(parameters);
	v8::Isolate::Scope entered(isolate);
	v8::HandleScope handles(isolate);

	void *agent = dlopen(argv[1], RTLD_NOW);
	reinterpret_cast<decltype(&jitagent_v8_install)>(dlsym(agent, "jitagent_v8_install"))(isolate);

	v8::Local<v8::Context> context = v8::Context::New(isolate);
	v8::Context::Scope in_context(context);
	auto source = v8::String::NewFromUtf8Literal(
		isolate,
		"function embedded() {\n for (let i = 0, x = 0; i < 1e8; i++) x = (x * 31 + i) & 0xffff; }\n"
		"embedded(); //# sourceURL=embedded.js");
	return v8::Script::Compile(context, source).ToLocalChecked()->Run(context).IsEmpty();
}
