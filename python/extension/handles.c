/* The library's handles, as capsules. A capsule's context is an object that must outlive it. */
#include "extension.h"

static const char *const names[] = {
    [SOURCE_HANDLE] = "taut.source",
    [RESULT_HANDLE] = "taut.result",
    [MODEL_HANDLE] = "taut.model",
    [FILE_HANDLE] = "taut.file",
};

void handle_free_object(HandleKind kind, void *object) {
    if (kind == SOURCE_HANDLE)
        taut_source_free(object);
    else if (kind == RESULT_HANDLE)
        taut_result_free(object);
    else if (kind == MODEL_HANDLE)
        taut_model_free(object);
    else
        taut_file_free(object);
}

static void end_borrowing(PyObject *capsule) {
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

static void end_owning(PyObject *capsule) {
    for (HandleKind kind = SOURCE_HANDLE; kind <= FILE_HANDLE; kind++)
        if (PyCapsule_IsValid(capsule, names[kind]))
            handle_free_object(kind, PyCapsule_GetPointer(capsule, names[kind]));
    end_borrowing(capsule);
}

PyObject *handle_owning(HandleKind kind, void *object) {
    PyObject *capsule = PyCapsule_New(object, names[kind], end_owning);
    if (!capsule)
        handle_free_object(kind, object);
    return capsule;
}

PyObject *handle_needing(PyObject *handle, PyObject *needed) {
    if (handle)
        PyCapsule_SetContext(handle, Py_NewRef(needed));
    return handle;
}

PyObject *handle_within(HandleKind kind, const void *object, PyObject *owner) {
    if (!object)
        return Py_NewRef(Py_None);
    return handle_needing(PyCapsule_New((void *)object, names[kind], end_borrowing), owner);
}

int as_source(PyObject *handle, void *source) {
    return (*(taut_source **)source = PyCapsule_GetPointer(handle, names[SOURCE_HANDLE])) != NULL;
}

int as_result(PyObject *handle, void *result) {
    return (*(taut_result **)result = PyCapsule_GetPointer(handle, names[RESULT_HANDLE])) != NULL;
}

int as_model(PyObject *handle, void *model) {
    return (*(taut_model **)model = PyCapsule_GetPointer(handle, names[MODEL_HANDLE])) != NULL;
}

int as_file(PyObject *handle, void *file) {
    return (*(taut_file **)file = PyCapsule_GetPointer(handle, names[FILE_HANDLE])) != NULL;
}
