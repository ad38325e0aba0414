/* Opening sources. */
#include "extension.h"

static PyObject *open_file(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    PyObject *options = NULL;
    if (!PyArg_ParseTuple(arguments, "yO!", &path, &PyTuple_Type, &options))
        return NULL;
    PyObject *needs = PyList_New(0);
    PyObject *handle = NULL;
    Call call;
    if (needs && call_begin(&call, options)) {
        taut_source *source = NULL;
        taut_status status = open_path(needs, path, &call.options, &source, &call.error);
        handle = handle_needing(call_deliver(&call, status, SOURCE_HANDLE, source), needs);
    }
    Py_XDECREF(needs);
    return handle;
}

static PyObject *open_columns(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *described = NULL;
    Py_ssize_t rows = 0;
    if (!PyArg_ParseTuple(arguments, "O!n", &PyTuple_Type, &described, &rows))
        return NULL;
    Columns columns;
    Call call;
    PyObject *handle = NULL;
    if (columns_read(described, (size_t)rows, &columns) && call_begin(&call, NULL)) {
        taut_source *source = NULL;
        taut_status status = taut_source_from_arrays(columns.arrays, columns.count, (size_t)rows,
                                                     &source, &call.error);
        handle = handle_needing(call_deliver(&call, status, SOURCE_HANDLE, source), columns.needs);
    }
    columns_free(&columns);
    return handle;
}

static PyObject *open_arrow(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *stream = stream_in(capsule);
    Call call;
    if (!stream || !call_begin(&call, NULL))
        return NULL;
    taut_source *source = NULL;
    taut_status status = taut_source_from_arrow(stream, &source, &call.error);
    return call_deliver(&call, status, SOURCE_HANDLE, source);
}

static PyObject *source_rows(PyObject *Py_UNUSED(module), PyObject *handle) {
    taut_source *source = NULL;
    return as_source(handle, &source) ? PyLong_FromLongLong(taut_source_rows(source)) : NULL;
}

PyMethodDef source_functions[] = {
    {"open_file", open_file, METH_VARARGS, NULL},
    {"open_columns", open_columns, METH_VARARGS, NULL},
    {"open_arrow", open_arrow, METH_O, NULL},
    {"source_rows", source_rows, METH_O, NULL},
    {0},
};
