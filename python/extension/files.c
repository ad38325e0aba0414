/* Files that appear whole or not at all. One whose handle ends before a commit is discarded. */
#include "extension.h"

static PyObject *file_begin(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    Call call;
    if (!PyArg_ParseTuple(arguments, "y", &path) || !call_begin(&call, NULL))
        return NULL;
    taut_file *file = NULL;
    taut_status status = taut_file_begin(path, &file, &call.error);
    return call_deliver(&call, status, FILE_HANDLE, file);
}

static PyObject *file_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    taut_file *file = NULL;
    const char *bytes = NULL;
    Py_ssize_t length = 0;
    Call call;
    if (!PyArg_ParseTuple(arguments, "O&y#", as_file, &file, &bytes, &length) ||
        !call_begin(&call, NULL))
        return NULL;
    taut_writer writer = taut_file_writer(file);
    /* The commit reports a write that failed. */
    writer.write(writer.context, bytes, (size_t)length);
    return call_end(&call, TAUT_OK) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *files_commit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_ssize_t count = PyTuple_Size(arguments);
    taut_file **files = (taut_file **)array_of(arguments, sizeof(taut_file *), as_file);
    Call call;
    bool done = files && call_begin(&call, NULL) &&
                call_end(&call, taut_files_commit(files, (size_t)count, &call.error));
    PyMem_Free((void *)files);
    return done ? Py_NewRef(Py_None) : NULL;
}

/* Each path ends with a zero byte. */
static PyObject *source_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    Call call;
    if (!PyArg_ParseTuple(arguments, "y", &path) || !call_begin(&call, NULL))
        return NULL;
    Sink paths = {0};
    taut_status status = taut_source_files(path, sink_writer(&paths), &call.error);
    return sink_finish(&paths, call_end(&call, status));
}

PyMethodDef file_functions[] = {
    {"file_begin", file_begin, METH_VARARGS, NULL},
    {"file_write", file_write, METH_VARARGS, NULL},
    {"files_commit", files_commit, METH_VARARGS, NULL},
    {"source_files", source_files, METH_VARARGS, NULL},
    {0},
};
