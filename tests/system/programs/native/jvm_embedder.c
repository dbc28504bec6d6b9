/* Usage: jvm_embedder LIBJVM CLASS SECONDS OPTION... Runs a class's main method in a JVM of its own making.
 * With LINKED defined it calls libjvm.so directly, and else through dlopen. */
#include <dlfcn.h>
#include <jni.h>

int main(int argc, char **argv)
{
#ifdef LINKED
	typeof(JNI_CreateJavaVM) *create = JNI_CreateJavaVM;
#else
	typeof(JNI_CreateJavaVM) *create = dlsym(dlopen(argv[1], RTLD_NOW), "JNI_CreateJavaVM");
#endif
	JavaVMOption options[argc];
	JavaVMInitArgs arguments = {JNI_VERSION_1_8, 0, options, JNI_FALSE};
	JavaVM *vm;
	JNIEnv *jni;
	for (int i = 4; i < argc; i++)
		options[arguments.nOptions++] = (JavaVMOption){argv[i]};
	if (create(&vm, (void **)&jni, &arguments))
		return 1;
	jclass class = (*jni)->FindClass(jni, argv[2]);
	jmethodID method = (*jni)->GetStaticMethodID(jni, class, "main", "([Ljava/lang/String;)V");
	jobject words = (*jni)->NewObjectArray(jni, 1, (*jni)->FindClass(jni, "java/lang/String"),
	                                       (*jni)->NewStringUTF(jni, argv[3]));
	(*jni)->CallStaticVoidMethod(jni, class, method, words);
	return (*vm)->DestroyJavaVM(vm);
}
