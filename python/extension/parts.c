/* A part of a table as an Arrow stream. Python does the reading, on the library's threads. */
#include "extension.h"

#include "taut_arrow.h"

typedef struct {
    PyObject *batches;
    taut_error error;
} Stream;

/* Calls a method that returns a capsule of one of Arrow's structs, and moves that to `out`. The
 * move leaves zeros behind, which say that the struct has been released. None ends the stream. */
static int take_struct(Stream *stream, const char *method, void *out, size_t size) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *capsule =
        PyErr_Occurred() ? NULL : PyObject_CallMethod(stream->batches, method, NULL);
    void *given = capsule && capsule != Py_None
                      ? PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))
                      : NULL;
    memset(out, 0, size);
    if (given) {
        memcpy(out, given, size);
        memset(given, 0, size);
    }
    Py_XDECREF(capsule);
    taut_status status = PyErr_Occurred() ? catch_error(&stream->error) : TAUT_OK;
    PyGILState_Release(gil);
    return status == TAUT_OK ? 0 : status == TAUT_CANCELLED ? ECANCELED : EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    return take_struct(stream->private_data, "schema", out, sizeof *out);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    return take_struct(stream->private_data, "next", out, sizeof *out);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((const Stream *)stream->private_data)->error.message;
}

static void release(struct ArrowArrayStream *stream) {
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(((Stream *)stream->private_data)->batches);
    PyMem_Free(stream->private_data);
    PyGILState_Release(gil);
    stream->release = NULL;
}

static PyObject *list_columns(const taut_part_column *columns, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        list_append(&list, Py_BuildValue("ni", (Py_ssize_t)columns[i].index, columns[i].local));
    return list;
}

int read_part(void *read, size_t part, const taut_part_column *columns, size_t count,
              struct ArrowArrayStream *out) {
    PyGILState_STATE gil = PyGILState_Ensure();
    Stream *stream = PyMem_Calloc(1, sizeof *stream);
    int number = stream ? ECANCELED : ENOMEM;
    if (stream && !PyErr_Occurred())
        stream->batches =
            PyObject_CallFunction(read, "nN", (Py_ssize_t)part, list_columns(columns, count));
    if (stream && stream->batches) {
        *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, stream};
        number = 0;
    } else {
        PyMem_Free(stream);
    }
    PyGILState_Release(gil);
    return number;
}
