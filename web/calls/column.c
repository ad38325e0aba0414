/* A column's numbers, as the library reads them: they are the predictions of the line y = x. */
#include "calls.h"

taut_status column_write(taut_source *table, const char *column, const taut_options *options,
                         taut_writer writer, taut_error *error) {
    /* Centring and scaling by these are exact, and they are too large to pass for fractions beside
     * a column of percentages. */
    static const double ends[] = {-1024, 1024};
    const taut_array arrays[] = {{.name = column, .data = ends}, {.name = "(same)", .data = ends}};
    taut_problem problem = {.columns = arrays, .column_count = 2, .rows = 2};
    taut_options plain = {.progress = options->progress};
    taut_result *line = NULL;
    taut_result *result = NULL;
    taut_status status = taut_fit_arrays(&problem, &(taut_options){.coef = "0,1"}, &line, error);
    if (status == TAUT_OK)
        status = taut_predict(taut_result_model(line), table, &plain,
                              (taut_destination){TAUT_AS_DOUBLES, writer}, &result, error);
    taut_result_free(result);
    taut_result_free(line);
    return status;
}
