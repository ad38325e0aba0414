/* What surrounds every call into the library: options, the GIL, Ctrl-C, errors and output. */
#include "extension.h"

#include <time.h>

/* ---- Errors --------------------------------------------------------------------------------- */

static PyObject *error_type(void) {
    PyObject *module = PyImport_ImportModule("taut._errors");
    PyObject *type = module ? PyObject_GetAttrString(module, "Error") : NULL;
    Py_XDECREF(module);
    return type;
}

/* Takes over `arguments`, which is NULL if it could not be made. */
static bool raise_with(PyObject *arguments) {
    PyObject *type = arguments ? error_type() : NULL;
    if (type)
        PyErr_SetObject(type, arguments);
    Py_XDECREF(type);
    Py_XDECREF(arguments);
    return false;
}

PyObject *decode_leniently(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

bool raise_error(const taut_error *error) {
    if (error->status == TAUT_NO_MEMORY) {
        PyErr_NoMemory();
        return false;
    }
    return raise_with(Py_BuildValue("NNLL", decode_leniently(error->message),
                                    decode_leniently(error->hint), (long long)error->line,
                                    (long long)error->column));
}

bool raise_message(const char *format, ...) {
    PyErr_Clear();
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    return raise_with(Py_BuildValue("(N)", message));
}

static void copy_attribute(PyObject *object, const char *name, char *out, size_t capacity) {
    PyObject *text = PyObject_GetAttrString(object, name);
    PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "replace") : NULL;
    PyOS_snprintf(out, capacity, "%s", bytes ? PyBytes_AsString(bytes) : "");
    Py_XDECREF(bytes);
    Py_XDECREF(text);
}

taut_status catch_error(taut_error *error) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *ours = error_type();
    if (ours && PyErr_GivenExceptionMatches(type, ours)) {
        *error = (taut_error){.status = TAUT_BAD_DATA};
        copy_attribute(value, "message", error->message, sizeof error->message);
        copy_attribute(value, "hint", error->hint, sizeof error->hint);
    } else {
        *error = (taut_error){.status = TAUT_CANCELLED, .message = "cancelled"};
    }
    Py_XDECREF(ours);
    PyErr_Restore(type, value, traceback);
    if (error->status != TAUT_CANCELLED)
        PyErr_Clear();
    return error->status;
}

/* ---- Calls ---------------------------------------------------------------------------------- */

/* Signal handlers need the GIL, for which a busy program makes us wait, so they run only now and
 * then. The exception that one raises stays with this thread until call_end. */
static bool check_signals(void *context, int pass, double share) {
    (void)pass;
    (void)share;
    const double seconds_between_checks = 0.05;
    Call *call = context;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (call->interrupted || now < call->next_check)
        return !call->interrupted;
    if (call->next_check > 0) {
        PyEval_RestoreThread(call->thread);
        call->interrupted = PyErr_CheckSignals() != 0;
        call->thread = PyEval_SaveThread();
    }
    call->next_check = now + seconds_between_checks;
    return !call->interrupted;
}

static bool set_option(Call *call, PyObject *option) {
    const char *name = NULL;
    PyObject *value = NULL;
    if (!PyArg_ParseTuple(option, "sO", &name, &value))
        return false;
    if (strcmp(name, "test_file") == 0)
        return as_source(value, &call->options.test_source);
    if (strcmp(name, "future") == 0)
        return as_source(value, &call->options.future);
    if (strcmp(name, "output") == 0)
        return as_file(value, &call->output);

    const char *text = NULL;
    if (!PyArg_Parse(value, "z", &text))
        return false;
    taut_status status = taut_options_set(&call->options, name, text, &call->error);
    return status == TAUT_OK || raise_error(&call->error);
}

bool call_begin(Call *call, PyObject *options) {
    *call = (Call){.options = {.progress = check_signals, .progress_context = call}};
    for (Py_ssize_t i = 0; options && i < PyTuple_Size(options); i++)
        if (!set_option(call, PyTuple_GetItem(options, i)))
            return false;
    call->thread = PyEval_SaveThread();
    return true;
}

bool call_end(Call *call, taut_status status) {
    PyEval_RestoreThread(call->thread);
    /* An exception from Python code that the library called says more than the library can. */
    return !PyErr_Occurred() && (status == TAUT_OK || raise_error(&call->error));
}

PyObject *call_deliver(Call *call, taut_status status, HandleKind kind, void *object) {
    if (call_end(call, status))
        return handle_owning(kind, object);
    handle_free_object(kind, object);
    return NULL;
}

/* ---- Sinks ---------------------------------------------------------------------------------- */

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
