/* A writer into a bytearray. */
#include "extension.h"

static bool sink_grow(Sink *sink, size_t capacity) {
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!sink->array)
        sink->array = PyByteArray_FromStringAndSize(NULL, 0);
    bool grown = sink->array && PyByteArray_Resize(sink->array, (Py_ssize_t)capacity) == 0;
    if (grown) {
        sink->bytes = PyByteArray_AsString(sink->array);
        sink->capacity = capacity;
    } else {
        PyErr_Clear();
    }
    PyGILState_Release(gil);
    return grown;
}

static int sink_write(void *context, const char *bytes, size_t length) {
    Sink *sink = context;
    size_t needed = sink->length + length;
    if (needed > sink->capacity && !sink_grow(sink, needed + sink->length))
        return ENOMEM;
    if (length > 0)
        memcpy(sink->bytes + sink->length, bytes, length);
    sink->length = needed;
    return 0;
}

taut_writer sink_writer(Sink *sink) {
    return (taut_writer){sink_write, sink};
}

PyObject *sink_finish(Sink *sink, bool keep) {
    if (keep && !sink->array)
        return PyByteArray_FromStringAndSize(NULL, 0);
    if (keep && PyByteArray_Resize(sink->array, (Py_ssize_t)sink->length) == 0)
        return sink->array;
    Py_XDECREF(sink->array);
    return NULL;
}
