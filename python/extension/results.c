/* Reading results. */
#include "extension.h"

static PyObject *result_notes(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_result *result = NULL;
    if (!as_result(handle, &result))
        return NULL;
    size_t count = 0;
    const taut_note *notes = taut_result_notes(result, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        list_append(&list, Py_BuildValue("sN", notes[i].code, decode_leniently(notes[i].message)));
    return list;
}

static PyObject *result_model(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_result *result = NULL;
    return as_result(handle, &result)
               ? handle_within(MODEL_HANDLE, taut_result_model(result), handle)
               : NULL;
}

static PyObject *result_ranked(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_result *result = NULL;
    PyObject *list = as_result(handle, &result) ? PyList_New(0) : NULL;
    for (size_t rank = 0; list && taut_result_ranked(result, rank); rank++)
        list_append(&list, handle_within(RESULT_HANDLE, taut_result_ranked(result, rank), handle));
    return list;
}

static PyObject *result_evaluation(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_result *result = NULL;
    return as_result(handle, &result)
               ? handle_within(RESULT_HANDLE, taut_result_evaluation(result), handle)
               : NULL;
}

/* The last of a forecast's columns is its time. */
static PyObject *forecast_texts(const taut_result *result, size_t column) {
    size_t count = 0;
    const taut_forecast_row *rows = taut_result_forecasts(result, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        const char *label = rows[i].series[column];
        list_append(&list, decode_leniently(label ? label : rows[i].time));
    }
    return list;
}

/* A name and a list for each column of text, and then each row's three numbers as doubles. */
static PyObject *result_forecasts(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_result *result = NULL;
    PyObject *columns = as_result(handle, &result) ? PyList_New(0) : NULL;
    const char *name = NULL;
    for (size_t c = 0; columns && (name = taut_result_forecast_column(result, c)); c++)
        list_append(&columns,
                    Py_BuildValue("NN", decode_leniently(name), forecast_texts(result, c)));
    if (!columns)
        return NULL;
    size_t count = 0;
    const taut_forecast_row *rows = taut_result_forecasts(result, &count);
    PyObject *numbers = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(3 * count * sizeof(double)));
    double *out = numbers ? (double *)(void *)PyBytes_AsString(numbers) : NULL;
    for (size_t i = 0; out && i < count; i++) {
        *out++ = rows[i].prediction;
        *out++ = rows[i].low;
        *out++ = rows[i].high;
    }
    return Py_BuildValue("NN", columns, numbers);
}

static PyObject *result_write(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const taut_result *result = NULL;
    int format = 0;
    Call call;
    if (!PyArg_ParseTuple(arguments, "O&i", as_result, &result, &format) ||
        !call_begin(&call, NULL))
        return NULL;
    Sink sink = {0};
    taut_status status =
        taut_result_write(result, (taut_format)format, sink_writer(&sink), &call.error);
    return sink_finish(&sink, call_end(&call, status));
}

static PyObject *result_charts(PyObject *Py_UNUSED(module), PyObject *handle) {
    const taut_result *result = NULL;
    PyObject *list = as_result(handle, &result) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && taut_result_chart_name(result, i); i++) {
        Sink sink = {0};
        taut_error error;
        bool drawn = taut_result_chart(result, i, sink_writer(&sink), &error) == TAUT_OK ||
                     raise_error(&error);
        list_append(&list, Py_BuildValue("sN", taut_result_chart_name(result, i),
                                         sink_finish(&sink, drawn)));
    }
    return list;
}

PyMethodDef result_functions[] = {
    {"result_notes", result_notes, METH_O, NULL},
    {"result_model", result_model, METH_O, NULL},
    {"result_ranked", result_ranked, METH_O, NULL},
    {"result_evaluation", result_evaluation, METH_O, NULL},
    {"result_forecasts", result_forecasts, METH_O, NULL},
    {"result_write", result_write, METH_VARARGS, NULL},
    {"result_charts", result_charts, METH_O, NULL},
    {0},
};
