/* Python's columns as taut_arrays that point into them. */
#include "extension.h"

/* The fields of taut._columns.Column. */
typedef struct {
    PyObject *name, *cells, *missing, *labels, *local;
    double ticks_per_day;
    int ordered, index;
} Described;

static bool need(Columns *columns, PyObject *object) {
    bool kept = object && PyList_Append(columns->needs, object) == 0;
    Py_XDECREF(object);
    return kept;
}

static taut_array *add_arrays(Columns *columns, size_t count) {
    taut_array *arrays = PyMem_Realloc(columns->arrays, (columns->count + count) * sizeof *arrays);
    if (!arrays) {
        PyErr_NoMemory();
        return NULL;
    }
    columns->arrays = arrays;
    columns->count += count;
    return arrays + columns->count - count;
}

/* ---- Text ----------------------------------------------------------------------------------- */

/* The text of `cell`, which taut._columns.text_of supplies if it is no string. A reference keeps
 * the text in place while the GIL is released. */
static const char *cell_text(Columns *columns, PyObject *cell, PyObject *helpers) {
    if (!need(columns, Py_NewRef(cell)))
        return NULL;
    if (!PyUnicode_CheckExact(cell)) {
        cell = PyObject_CallMethod(helpers, "text_of", "(O)", cell);
        if (!need(columns, cell))
            return NULL;
    }
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(cell, &length);
    if (!text || strlen(text) != (size_t)length) {
        raise_message("the text %.80R holds a NUL character or a lone surrogate", cell);
        return NULL;
    }
    return text;
}

/* Equal cells are usually one object, so the text of those met lately is remembered. */
static const char *const *view_texts(Columns *columns, const Py_buffer *view) {
    enum { REMEMBERED = 1021 };
    struct {
        const PyObject *cell;
        const char *text;
    } remembered[REMEMBERED] = {0};
    Py_ssize_t count = view->shape[0];
    PyObject *room = PyByteArray_FromStringAndSize(NULL, (count + 1) * (Py_ssize_t)sizeof(char *));
    if (!need(columns, room))
        return NULL;
    PyObject *helpers = PyImport_ImportModule("taut._columns");
    if (!need(columns, helpers))
        return NULL;
    const char **texts = (const char **)(void *)PyByteArray_AsString(room);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *cell = NULL;
        memcpy((void *)&cell, (const char *)view->buf + i * view->strides[0], sizeof(PyObject *));
        cell = cell ? cell : Py_None;
        size_t slot = (uint32_t)((uintptr_t)cell >> 4) % REMEMBERED;
        if (remembered[slot].cell != cell) {
            remembered[slot].cell = cell;
            remembered[slot].text = cell_text(columns, cell, helpers);
            if (!remembered[slot].text)
                return NULL;
        }
        texts[i] = remembered[slot].text;
    }
    return texts;
}

static bool holds_objects(const Py_buffer *view) {
    return view->ndim == 1 && strcmp(view->format, "O") == 0;
}

static bool read_labels(Columns *columns, PyObject *labels, taut_array *array) {
    Py_buffer view;
    if (PyObject_GetBuffer(labels, &view, PyBUF_RECORDS_RO) != 0)
        return false;
    if (holds_objects(&view)) {
        array->label_count = (size_t)view.shape[0];
        array->labels = view_texts(columns, &view);
    } else {
        raise_message("labels need an array of objects");
    }
    PyBuffer_Release(&view);
    return array->labels != NULL;
}

/* ---- Arrays --------------------------------------------------------------------------------- */

/* From a format of the struct module, in the machine's byte order, which it may name. */
static bool element_of(const Py_buffer *view, taut_element *element) {
    const char *code = view->format + strspn(view->format, PY_LITTLE_ENDIAN ? "@=<" : "@=>");
    unsigned halvings = (unsigned)(3 - __builtin_ctz((unsigned)view->itemsize));
    if (*code && strchr("df", *code))
        *element = (taut_element)(TAUT_FLOAT64 + halvings);
    else if (*code && strchr("bhilq", *code))
        *element = (taut_element)(TAUT_INT64 + halvings);
    else if (*code && strchr("BHILQ?", *code))
        *element = (taut_element)(TAUT_UINT64 + halvings);
    else
        return raise_message("an array has the unknown format \"%s\"", view->format);
    return true;
}

static bool add_array(Columns *columns, taut_array array) {
    taut_array *added = add_arrays(columns, 1);
    if (added)
        *added = array;
    return added != NULL;
}

/* A matrix gives one array for each of its columns. */
static bool add_view(Columns *columns, taut_array array, const Py_buffer *view, size_t rows) {
    if (holds_objects(view) && (size_t)view->shape[0] == rows) {
        array.element = TAUT_STRING;
        array.data = (const void *)view_texts(columns, view);
        return array.data && add_array(columns, array);
    }
    if (view->ndim < 1 || view->ndim > 2 || (size_t)view->shape[0] != rows ||
        (view->strides[0] == 0 && rows > 1))
        return raise_message("an array has the wrong shape or strides");
    if (!element_of(view, &array.element))
        return false;
    size_t width = view->ndim == 2 ? (size_t)view->shape[1] : 1;
    taut_array *arrays = add_arrays(columns, width);
    array.stride = view->strides[0];
    for (size_t i = 0; arrays && i < width; i++) {
        arrays[i] = array;
        arrays[i].data = (const char *)view->buf + (ptrdiff_t)i * view->strides[view->ndim - 1];
    }
    return arrays != NULL;
}

/* A view need not be held: NumPy does not move the data of an array to which we hold a reference.
 */
static bool add_cells(Columns *columns, taut_array array, PyObject *cells, size_t rows) {
    Py_buffer view;
    if (PyObject_GetBuffer(cells, &view, PyBUF_RECORDS_RO) != 0)
        return false;
    bool added = add_view(columns, array, &view, rows);
    PyBuffer_Release(&view);
    return added;
}

static bool read_mask(PyObject *mask, size_t rows, taut_array *array) {
    Py_buffer view;
    if (PyObject_GetBuffer(mask, &view, PyBUF_SIMPLE) != 0)
        return false;
    array->missing = view.buf;
    bool fits = (size_t)view.len == rows;
    PyBuffer_Release(&view);
    return fits || raise_message("a mask has the wrong length");
}

/* ---- Columns -------------------------------------------------------------------------------- */

/* The context is a list: the function to call, the number of rows, and then what its answer needs.
 * An exception stays with this thread until call_end. */
static int describe_local(void *context, taut_array *local) {
    PyGILState_STATE gil = PyGILState_Ensure();
    size_t rows = PyLong_AsSize_t(PyList_GetItem(context, 1));
    PyObject *described = Py_BuildValue("(N)", PyObject_CallNoArgs(PyList_GetItem(context, 0)));
    Columns columns = {0};
    bool read = described && columns_read(described, rows, &columns) && columns.count == 1 &&
                PyList_Append(context, columns.needs) == 0;
    if (read)
        *local = columns.arrays[0];
    columns_free(&columns);
    Py_XDECREF(described);
    PyGILState_Release(gil);
    return read ? 0 : ECANCELED;
}

static bool add_column(Columns *columns, const Described *column, size_t rows) {
    taut_array array = {
        .ticks_per_day = column->ticks_per_day, .ordered = column->ordered, .index = column->index};
    if (column->local != Py_None) {
        array.local = (taut_local_clock){describe_local,
                                         Py_BuildValue("[On]", column->local, (Py_ssize_t)rows)};
        if (!need(columns, array.local.context))
            return false;
    }
    if (column->missing != Py_None && !read_mask(column->missing, rows, &array))
        return false;
    if (column->labels != Py_None && !read_labels(columns, column->labels, &array))
        return false;
    if (!PyCapsule_CheckExact(column->cells))
        return add_cells(columns, array, column->cells, rows);
    array.stream = stream_in(column->cells);
    return array.stream && add_array(columns, array);
}

/* Names the arrays from `first` on. A matrix may have a tuple of names, and None leaves it to the
 * library. */
static bool name_arrays(Columns *columns, size_t first, PyObject *name) {
    for (size_t i = first; name != Py_None && i < columns->count; i++) {
        PyObject *own = PyTuple_Check(name) ? PyTuple_GetItem(name, (Py_ssize_t)(i - first)) : name;
        if (!own || !PyArg_Parse(own, "s", &columns->arrays[i].name))
            return false;
    }
    return true;
}

bool columns_read(PyObject *described, size_t rows, Columns *columns) {
    *columns = (Columns){.needs = Py_BuildValue("[O]", described)};
    if (!columns->needs)
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(described); i++) {
        Described column = {0};
        size_t first = columns->count;
        if (!PyArg_ParseTuple(PyTuple_GetItem(described, i), "OOOOdOpp", &column.name,
                              &column.cells, &column.missing, &column.labels, &column.ticks_per_day,
                              &column.local, &column.ordered, &column.index) ||
            !add_column(columns, &column, rows) || !name_arrays(columns, first, column.name))
            return false;
    }
    return true;
}

void columns_free(Columns *columns) {
    PyMem_Free(columns->arrays);
    Py_XDECREF(columns->needs);
}
