/* The library's table of options, which the keywords are made from. */
#include "extension.h"

static const char *const type_names[] = {
    [TAUT_OPTION_FLAG] = "flag",     [TAUT_OPTION_TEXT] = "text",
    [TAUT_OPTION_LIST] = "list",     [TAUT_OPTION_COUNT] = "count",
    [TAUT_OPTION_TIME] = "time",     [TAUT_OPTION_REPEATED] = "repeated",
    [TAUT_OPTION_SHARE] = "share",   [TAUT_OPTION_AMOUNT] = "amount",
    [TAUT_OPTION_SEED] = "seed",     [TAUT_OPTION_THREADS] = "threads",
    [TAUT_OPTION_INPUT] = "input",   [TAUT_OPTION_OUTPUT] = "output",
    [TAUT_OPTION_SWITCH] = "switch", [TAUT_OPTION_AMOUNT_OR_WORD] = "amount or word",
};

static PyObject *jobs_of(const taut_option *option) {
    PyObject *jobs = PyList_New(0);
    for (taut_job job = 0; jobs && job < TAUT_JOB_COUNT; job++)
        if (option->jobs >> job & 1)
            list_append(&jobs, PyUnicode_FromString(taut_job_name(job)));
    return jobs;
}

static PyObject *options(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *list = PyList_New(0);
    const taut_option *option = NULL;
    for (size_t i = 0; list && (option = taut_option_at(i)); i++)
        if (!option->command_only)
            list_append(&list,
                        Py_BuildValue("sssssN", option->name, type_names[option->type],
                                      option->help, option->group,
                                      option->choices ? option->choices : "", jobs_of(option)));
    return list;
}

static PyObject *check_path(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "sy", &name, &path))
        return NULL;
    const taut_option *option = NULL;
    taut_error error;
    for (size_t i = 0; (option = taut_option_at(i)); i++) {
        if (strcmp(option->name, name) == 0 && taut_option_check_path(option, path, &error)) {
            raise_error(&error);
            return NULL;
        }
    }
    return Py_NewRef(Py_None);
}

PyMethodDef option_functions[] = {
    {"options", options, METH_NOARGS, NULL},
    {"check_path", check_path, METH_VARARGS, NULL},
    {0},
};
