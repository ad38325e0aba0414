#include "evaluate/result.h"

taut_status taut_compare(taut_source *source, const char *const *formulas,
                         const taut_options *options, taut_result **result, taut_error *error) {
    (void)source, (void)formulas, (void)options;
    *result = NULL;
    return FAIL(error, TAUT_BAD_USAGE, "compare is not built yet");
}
