/* The driver's and the workers' ends of a cluster. */
#include "extension.h"

static PyObject *list_columns(const char *const *names) {
    if (!names)
        return Py_NewRef(Py_None);
    PyObject *list = PyList_New(0);
    for (; list && *names; names++)
        list_append(&list, PyUnicode_FromString(*names));
    return list;
}

/* Calls `host.run(request, purpose, columns)`. An exception stays with this thread until call_end.
 */
static int run_request(void *host, const taut_request *request, taut_writer writer) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *reply = PyObject_CallMethod(host, "run", "y#sN", request->message.bytes,
                                          (Py_ssize_t)request->message.length, request->purpose,
                                          list_columns(request->columns));
    char *bytes = NULL;
    Py_ssize_t length = 0;
    int number = reply && PyBytes_AsStringAndSize(reply, &bytes, &length) == 0
                     ? writer.write(writer.context, bytes, (size_t)length)
                     : ECANCELED;
    Py_XDECREF(reply);
    PyGILState_Release(gil);
    return number;
}

/* `host` is a taut._dask.Host. */
static PyObject *open_cluster(PyObject *Py_UNUSED(module), PyObject *host) {
    Call call;
    if (!call_begin(&call, NULL))
        return NULL;
    taut_source *source = NULL;
    taut_status status = taut_source_from_cluster((taut_cluster){run_request, host, read_part},
                                                  &source, &call.error);
    return handle_needing(call_deliver(&call, status, SOURCE_HANDLE, source), host);
}

static int as_message(PyObject *object, void *message) {
    char *bytes = NULL;
    Py_ssize_t length = 0;
    if (PyBytes_AsStringAndSize(object, &bytes, &length) != 0)
        return false;
    *(taut_message *)message = (taut_message){bytes, (size_t)length};
    return true;
}

static PyObject *cluster_answer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    taut_message request = {0};
    taut_source *source = NULL;
    Py_ssize_t index = 0;
    PyObject *options = NULL;
    Call call;
    if (!PyArg_ParseTuple(arguments, "O&O&nO!", as_message, &request, as_source, &source, &index,
                          &PyTuple_Type, &options) ||
        !call_begin(&call, options))
        return NULL;
    Sink sink = {0};
    taut_status status = taut_cluster_answer(request, (taut_partition){source, (size_t)index},
                                             &call.options, sink_writer(&sink), &call.error);
    return sink_finish(&sink, call_end(&call, status));
}

static PyObject *cluster_merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    taut_message request = {0};
    PyObject *parts = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", as_message, &request, &PyTuple_Type, &parts))
        return NULL;
    size_t count = (size_t)PyTuple_Size(parts);
    taut_message *replies = array_of(parts, sizeof *replies, as_message);
    PyObject *merged = NULL;
    Call call;
    if (replies && call_begin(&call, NULL)) {
        Sink sink = {0};
        taut_status status =
            taut_cluster_merge(request, replies, count, sink_writer(&sink), &call.error);
        merged = sink_finish(&sink, call_end(&call, status));
    }
    PyMem_Free(replies);
    return merged;
}

PyMethodDef cluster_functions[] = {
    {"open_cluster", open_cluster, METH_O, NULL},
    {"cluster_answer", cluster_answer, METH_VARARGS, NULL},
    {"cluster_merge", cluster_merge, METH_VARARGS, NULL},
    {0},
};
