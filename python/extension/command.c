/* The taut command, inside Python so that it can open Parquet. */
#include "extension.h"

#include "command.h"

static int as_word(PyObject *bytes, void *word) {
    return PyArg_Parse(bytes, "y", word);
}

/* Takes the command line as a tuple of bytes, and returns the exit status. */
static PyObject *run_command(PyObject *Py_UNUSED(module), PyObject *line) {
    char **words = (char **)array_of(line, sizeof *words, as_word);
    SourceOpener opener = {open_path, words ? PyList_New(0) : NULL};
    int status = 0;
    if (opener.context) {
        int count = (int)PyTuple_Size(line);
        PyThreadState *thread = PyEval_SaveThread();
        status = command_main(count, words, &opener);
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
