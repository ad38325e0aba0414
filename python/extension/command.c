/* The taut command, inside Python so that it can open Parquet. */
#include "extension.h"

#include "command.h"

/* Takes the command line as a tuple of bytes, and returns the exit status. */
static PyObject *run_command(PyObject *Py_UNUSED(module), PyObject *line) {
    Py_ssize_t count = PyTuple_Size(line);
    if (count < 0)
        return NULL;
    char **words = (char **)PyMem_Calloc((size_t)count + 1, sizeof *words);
    if (!words)
        return PyErr_NoMemory();
    Py_ssize_t parsed = 0;
    while (parsed < count && (words[parsed] = PyBytes_AsString(PyTuple_GetItem(line, parsed))))
        parsed++;
    SourceOpener opener = {open_path, parsed == count ? PyList_New(0) : NULL};
    int status = 0;
    if (opener.context) {
        PyThreadState *thread = PyEval_SaveThread();
        status = command_main((int)count, words, &opener);
        PyEval_RestoreThread(thread);
    }
    Py_XDECREF(opener.context);
    PyMem_Free((void *)words);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(status);
}

PyMethodDef command_functions[] = {
    {"run_command", run_command, METH_O, NULL},
    {0},
};
