#include "extension.h"

static int fill_module(PyObject *module) {
    PyMethodDef *const tables[] = {source_functions, job_functions,     result_functions,
                                   model_functions,  cluster_functions, command_functions,
                                   option_functions, file_functions};
    for (size_t i = 0; i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]))
            return -1;
    if (PyModule_AddIntMacro(module, TAUT_TEXT) || PyModule_AddIntMacro(module, TAUT_JSON) ||
        PyModule_AddIntMacro(module, TAUT_HTML) || PyModule_AddIntMacro(module, TAUT_HTML_TABLES) ||
        PyModule_AddStringConstant(module, "version", taut_version()) ||
        PyModule_AddStringConstant(module, "kernel", taut_kernel_name()))
        return -1;
    return 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef_Slot slots[] = {
        {Py_mod_exec, (void *)fill_module},
#ifdef Py_GIL_DISABLED
        {Py_mod_gil, Py_MOD_GIL_NOT_USED}, /* calls share nothing that changes */
#endif
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "taut._core",
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
