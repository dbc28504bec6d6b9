/* pricing.total(discount, count) adds up prices, and asks Python for each item's discount. */
#ifdef FOR_PYTHON
#include <Python.h>

static PyObject *pricing_total(PyObject *module, PyObject *arguments)
{
	PyObject *discount;
	long count, sum = 0;
	if (!PyArg_ParseTuple(arguments, "Ol", &discount, &count))
		return NULL;
	for (long item = 0; item < count; item++) {
		PyObject *percent = PyObject_CallFunction(discount, "l", item);
		if (!percent)
			return NULL;
		sum += 100 - PyLong_AsLong(percent);
		Py_DECREF(percent);
	}
	return PyLong_FromLong(sum);
}

PyMODINIT_FUNC PyInit_pricing(void)
{
	static PyMethodDef methods[] = {{"total", pricing_total, METH_VARARGS}, {NULL}};
	static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "pricing", .m_methods = methods};
	return PyModule_Create(&definition);
}
#endif
