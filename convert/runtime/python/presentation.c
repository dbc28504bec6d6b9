/* How the views treat Python's frames. */
#include "convert/symbol/presentation.h"
#include "convert/runtime/python/hooks.h"

static const char *const interpreter[] = {"_PyEval_Eval*",
                                          "_PyEval_Vector*",
                                          "_PyEval*Frame*",
                                          "PyEval_EvalCode*",
                                          "_PyFrame_*",
                                          "_TAIL_CALL_*",
                                          "*[Vv]ectorcall*",
                                          "*PyObject_Call*",
                                          "_PyObject_FastCall*",
                                          "_PyObject_MakeTpCall*",
                                          "cfunction_call*",
                                          "call_function*",
                                          "do_call_core*",
                                          "gen_send_ex*",
                                          "gen_iternext*",
                                          "Py_RunMain*",
                                          "Py_BytesMain*",
                                          "pymain_*",
                                          "*[Pp]y[Rr]un_*",
                                          "run_mod*",
                                          "run_eval_code_obj*",
                                          "thread_run*",
                                          "t_bootstrap*",
                                          "pythread_wrapper*",
                                          "main",
                                          "_start",
                                          NULL};

static const char *const collector[] = {"gc_collect*", "_PyGC_Collect*", "PyGC_Collect", "_Py_RunGC*", NULL};
static const char *const compiler[] = {"_PyAST_Compile*", "_PyPegen_run_parser*", "Py_CompileString*", NULL};

/* The scripts that start a package's program are installed outside the package. */
static const char *const library_paths[] = {
	"/lib/python3", "/lib64/python3", "/site-packages/", "/dist-packages/", "/bin/gunicorn",
	"/bin/uvicorn", "/bin/celery",    "/bin/flask",      "/bin/pytest",     NULL};

const struct presentation python_presentation = {
	.title = "Python",
	.language = "Python",
	.frame_type = "cpython",
	.colours = {"magenta", "#e08cc8", "#f4cfe8"},
	.plumbing.interpreter = interpreter,
	.libraries.path_prefixes = TEXT_LIST("<frozen "),
	.libraries.path_parts = library_paths,
	.libraries.modules = TEXT_LIST("python", "libpython"),
	.libraries.the_rest = "the Python outside site-packages and the standard library",
	.work[WORK_COLLECTION].native = collector,
	.work[WORK_COMPILATION].native = compiler,
	.work[WORK_LOADING].managed = TEXT_LIST("_find_and_load"),
	.runs_what_it_loads = true,
	.identifies_functions_by_place = true,
	.enters_code_through_interpreter = true,
};
