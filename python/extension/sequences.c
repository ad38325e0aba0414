/* Python's lists and tuples, to and from C's arrays. */
#include "extension.h"

void list_append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

void *array_of(PyObject *tuple, size_t item_size, int convert(PyObject *, void *)) {
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return NULL;
    char *items = PyMem_Calloc((size_t)count + 1, item_size);
    if (!items)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!convert(PyTuple_GetItem(tuple, i), items + (size_t)i * item_size)) {
            PyMem_Free(items);
            return NULL;
        }
    }
    return items;
}
