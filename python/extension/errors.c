/* The library's errors as Python's exceptions, and back. */
#include "extension.h"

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
