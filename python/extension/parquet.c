/* Opening a path, which may be Parquet: a table in parts that taut._parquet describes. */
#include "extension.h"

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

/* From a taut._row_groups.Table. */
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
