/* What surrounds every call into the library: options, the GIL and Ctrl-C. */
#include "extension.h"

#include <time.h>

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
