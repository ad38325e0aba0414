/* Parquet as a table in parts. taut._parquet does the reading, on the library's threads. */
#include "extension.h"

#include "taut_arrow.h"

/* ---- A taut._parquet.Batches as an Arrow stream --------------------------------------------- */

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

/* ---- Opening -------------------------------------------------------------------------------- */

/* An option that was given and that Parquet would ignore, or NULL. */
static const char *reading_option(const taut_options *options) {
    const struct {
        bool given;
        const char *name;
    } reading[] = {
        {options->delimiter, "delimiter"},
        {options->decimal, "decimal"},
        {options->na[0], "na"},
        {options->date_format, "date-format"},
        {options->encoding, "encoding"},
        {options->skip, "skip"},
        {options->no_header, "no-header"},
        {options->sheet, "sheet"},
    };
    for (size_t i = 0; i < sizeof reading / sizeof *reading; i++)
        if (reading[i].given)
            return reading[i].name;
    return NULL;
}

/* From a taut._parquet.Table. */
static taut_status open_table(PyObject *described, taut_parts table, taut_source **source,
                              taut_error *error) {
    PyObject *listed = NULL;
    Py_ssize_t column_bytes = 0;
    if (!PyArg_ParseTuple(described, "O&O!On", as_source, &table.sample, &PyList_Type, &listed,
                          &table.context, &column_bytes))
        return catch_error(error);
    Py_ssize_t count = PyList_Size(listed);
    taut_table_part *parts = PyMem_Calloc((size_t)count, sizeof *parts);
    if (!parts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; parts && i < count && !PyErr_Occurred(); i++) {
        long long rows = 0;
        PyArg_ParseTuple(PyList_GetItem(listed, i), "yL", &parts[i].file, &rows);
        parts[i].rows = rows;
    }
    table.column_bytes = (size_t)column_bytes;
    table.parts = parts;
    table.part_count = (size_t)count;
    taut_status status =
        PyErr_Occurred() ? catch_error(error) : taut_source_from_parts(&table, source, error);
    PyMem_Free(parts);
    return status;
}

/* Leaves `source` NULL if the path is not Parquet's. */
static taut_status open_parquet(PyObject *needs, const char *path, const taut_options *options,
                                taut_source **source, taut_error *error) {
    PyObject *module = PyImport_ImportModule("taut._parquet");
    PyObject *table = module ? PyObject_CallMethod(module, "describe", "y", path) : NULL;
    bool kept = table && PyList_Append(needs, table) == 0;
    Py_XDECREF(table);
    Py_XDECREF(module);
    if (!kept)
        return catch_error(error);
    if (table == Py_None)
        return TAUT_OK;
    const char *option = reading_option(options);
    if (!option)
        return open_table(table, (taut_parts){.name = path, .read = read_part}, source, error);
    *error = (taut_error){.status = TAUT_BAD_USAGE,
                          .hint = "leave it out; --where leaves out rows by their values"};
    PyOS_snprintf(error->message, sizeof error->message,
                  "--%s does not apply to Parquet, whose columns have their own types", option);
    return error->status;
}

taut_status open_path(void *needs, const char *path, const taut_options *options,
                      taut_source **source, taut_error *error) {
    *source = NULL;
    PyGILState_STATE gil = PyGILState_Ensure();
    taut_status status = open_parquet(needs, path, options, source, error);
    PyGILState_Release(gil);
    return status != TAUT_OK || *source ? status : taut_source_open(path, options, source, error);
}
