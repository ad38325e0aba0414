/* The module taut._core: taut.h, call for call, in Python's limited API. What users see is built on
 * it in python/taut/, where _core.pyi gives each function's signature.
 *
 * A function here that returns bool or a pointer has set a Python exception if that is false. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "taut_cluster.h"

#include <errno.h>
#include <string.h>

extern PyMethodDef source_functions[], job_functions[], result_functions[], model_functions[],
    cluster_functions[], option_functions[], file_functions[], command_functions[];

/* Takes over `item`, which is NULL if it could not be made. A failure also ends the list. */
void list_append(PyObject **list, PyObject *item);

/* A tuple's items, and then a zeroed one. `convert` is as for the format "O&". PyMem_Free it. */
void *array_of(PyObject *tuple, size_t item_size, int convert(PyObject *, void *));

/* ---- Handles -------------------------------------------------------------------------------- */

typedef enum { SOURCE_HANDLE, RESULT_HANDLE, MODEL_HANDLE, FILE_HANDLE } HandleKind;

/* A capsule that frees `object` when it ends. */
PyObject *handle_owning(HandleKind kind, void *object);

/* Keeps `needed` alive for as long as `handle`, which is returned and may be NULL. */
PyObject *handle_needing(PyObject *handle, PyObject *needed);

/* A capsule for a part of what the handle `owner` holds. None if `object` is NULL. */
PyObject *handle_within(HandleKind kind, const void *object, PyObject *owner);

void handle_free_object(HandleKind kind, void *object);

/* Converters for the format "O&". */
int as_source(PyObject *handle, void *source);
int as_result(PyObject *handle, void *result);
int as_model(PyObject *handle, void *model);
int as_file(PyObject *handle, void *file);

/* ---- Calls ---------------------------------------------------------------------------------- */

/* One call into the library, during which the GIL is released and Ctrl-C is looked for. */
typedef struct {
    taut_options options;
    taut_file *output; /* from the option "output", whose handle owns it */
    taut_error error;

    PyThreadState *thread;
    double next_check;
    bool interrupted;
} Call;

/* `options` is NULL or a tuple of (name, value). On success, call_end must follow. */
bool call_begin(Call *call, PyObject *options);
bool call_end(Call *call, taut_status status);

/* Ends a call that makes `object`, and returns its handle. */
PyObject *call_deliver(Call *call, taut_status status, HandleKind kind, void *object);

/* ---- Errors --------------------------------------------------------------------------------- */

/* For messages, which may quote a file's name or a cell that is not UTF-8. */
PyObject *decode_leniently(const char *text);

/* Raises taut.Error. */
bool raise_error(const taut_error *error);
bool raise_message(const char *format, ...);

/* The reverse, for Python code that the library has called and that has raised an exception. Any
 * but taut.Error, such as KeyboardInterrupt, stays with this thread and cancels the call. */
taut_status catch_error(taut_error *error);

/* ---- Sinks ---------------------------------------------------------------------------------- */

/* Collects a writer's bytes, from any thread, in a bytearray. A zeroed Sink is empty. */
typedef struct {
    PyObject *array;
    char *bytes;
    size_t length, capacity;
} Sink;

taut_writer sink_writer(Sink *sink);

/* Ends the sink, and returns its bytes if `keep` is true. */
PyObject *sink_finish(Sink *sink, bool keep);

/* ---- Paths ---------------------------------------------------------------------------------- */

/* taut_source_open, and Parquet too. Call it without the GIL. `needs` is a list, which gains the
 * objects that must outlive the source. */
taut_status open_path(void *needs, const char *path, const taut_options *options,
                      taut_source **source, taut_error *error);

/* A taut_parts.read that calls `read(part, columns)` for a taut._batches.Batches. An exception
 * stays with this thread until call_end. */
int read_part(void *read, size_t part, const taut_part_column *columns, size_t count,
              struct ArrowArrayStream *out);

/* ---- Columns -------------------------------------------------------------------------------- */

typedef struct {
    taut_array *arrays;
    size_t count;
    PyObject *needs; /* a list of the objects that the arrays point into */
} Columns;

/* Reads a tuple of taut._columns.Column. Call columns_free whether or not it succeeds. */
bool columns_read(PyObject *described, size_t rows, Columns *columns);
void columns_free(Columns *columns);

/* The stream inside the capsule that an object's __arrow_c_stream__ returns. */
static inline struct ArrowArrayStream *stream_in(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, "arrow_array_stream");
}
