#include "formula/spellings.h"

static const char *const MODULES[] = {"np.", "numpy.", "math."};

/* These print under our names, so C(x) and factor(x) are one variable. */
static const Function BORROWED[] = {
    {"Q", OP_COLUMN, "Q(\"Unit price\"), or `Unit price`", ONE_ARGUMENT},
    {"C", OP_FACTOR,
     "C(x) or C(x, Treatment(\"level\")); other contrasts would give the same predictions",
     AND_TREATMENT},
    {"as.factor", OP_FACTOR, "as.factor(x), or factor(x, ref=\"level\")", ONE_ARGUMENT},
    {"relevel", OP_FACTOR, "relevel(x, ref=\"level\"), with the level in quotes", AND_FIRST_LEVEL},
    {"i", OP_FACTOR, "i(x) or i(x, ref=\"level\"), and factor(x):z for a slope in each level",
     AND_REFERENCE},
    {"ln", OP_LOG, "log(x)", ONE_ARGUMENT},
    {"absolute", OP_ABS, "abs(x)", ONE_ARGUMENT},
    {"fabs", OP_ABS, "abs(x)", ONE_ARGUMENT},
    {"minimum", OP_PMIN, "pmin(x, 30)", AND_NUMBERS},
    {"maximum", OP_PMAX, "pmax(x, 0)", AND_NUMBERS},
};

typedef struct {
    const char *words; /* between spaces */
    const char *hint;
} Advice;

static const Advice FOR_FUNCTIONS[] = {
    {"bs cr cs s rcs te smooth lo lspline pspline",
     "the spline here is the natural cubic one, with DF columns: ns(x, DF)"},
    {"cc harmonic", "for a smooth cycle, write fourier(Date, 2), or fourier(hour, 2, 24)"},
    {"scale standardize zscore center mean sd std",
     "write x itself: each coefficient is also reported as standardized; to centre or scale by "
     "numbers of your own, write I((x - 20)/5)"},
    {"offset", "subtract it from the target: I(y - z) ~ x"},
    {"cbind c", "a formula has one target, so fit each in turn; join features with +"},
    {"power pow square", "write I(x^2)"},
    {"cbrt", "write I(x^(1/3))"},
    {"reciprocal divide multiply", "put arithmetic inside I(): I(1/x), I(a * b)"},
    {"expm1", "write I(exp(x) - 1)"},
    {"asinh arcsinh", "write log(x + sqrt(x^2 + 1))"},
    {"logit qlogis", "write log(p/(1 - p))"},
    {"sign", "write I((x > 0) - (x < 0))"},
    {"min max clip", "write pmin(x, 30) or pmax(x, 0), or both: pmin(pmax(x, 0), 30)"},
    {"ifelse if_else where",
     "a condition counts as 1 or 0: I(x > 0), I((x > 0) * a + (x <= 0) * b)"},
    {"cut qcut digitize findInterval", "count the bounds passed: factor((x > 10) + (x > 20))"},
    {"between", "write x >= 2 & x <= 4"},
    {"isin", "write g == \"a\" | g == \"b\""},
    {"is.na isna isnull isnan notna notnull",
     "rows that lack a cell are dropped; fill(x, 0) or --impute keeps them"},
    {"fillna coalesce replace_na nan_to_num", "write fill(x, 0)"},
    {"ordered as.ordered as.character as_factor Categorical astype str fct_relevel",
     "for a factor, write factor(x) or factor(x, ref=\"level\")"},
    {"as.numeric as.integer as.double as.Date to_datetime float int",
     "write the column alone: numbers and dates are read as such"},
    {"interaction", "write a:b, or factor(a):factor(b) for numbers"},
    {"L l shift", "write lag(x, 1), or lag(x, 7d)"},
    {"diff D d", "write I(x - lag(x, 1))"},
    {"rolling rollmean rollmeanr frollmean", "write moving_mean(x, 28d)"},
    {"wday weekdays dayofweek day_name", "write weekday(Date)"},
    {"months month_name", "write month(Date)"},
    {"lm ols feols glm formula as.formula", "give the formula alone: y ~ x"},
};

static const Advice FOR_NAMES[] = {
    {"pi np.pi numpy.pi math.pi",
     "write 3.141592653589793; fourier(t, 1, 12) is the sine and cosine of period 12"},
    {"TRUE FALSE True False",
     "put the word in quotes: open == \"True\"; a condition itself counts as 1 or 0"},
    {"EntityEffects TimeEffects", "name the effects' columns after a bar: y ~ x | firm + year"},
};

static const struct {
    const char *start, *hint;
} FOR_SYMBOLS[] = {
    {"%in%", "write a:b for nested terms, or g == \"a\" | g == \"b\" for a condition"},
    {"%%", "there is no remainder; for a cycle, write weekday(Date) or fourier(t, 2, 12)"},
    {"$", "name a column without its table: x for df$x; one with $ in its name needs backticks"},
    {"[", "write x for df[\"x\"], and g == \"a\" | g == \"b\" for a list; a column with [ in its "
          "name needs backticks"},
    {"{", "put arithmetic inside I(): I(x^2); a column with { in its name needs backticks"},
    {"#", "write a:b for a#b, and a * b for a##b; a column with # in its name needs backticks"},
};

static const char *advice_on(const char *word, const Advice *table, size_t count) {
    for (const Advice *advice = table; advice < table + count; advice++) {
        Text rest = text_of(advice->words);
        for (Text known; text_split(&rest, ' ', &known);)
            if (text_equal(known, text_of(word)))
                return advice->hint;
    }
    return NULL;
}

const Function *function_meant(const char *name) {
    for (size_t i = 0; i < COUNT_OF(MODULES); i++)
        if (strncmp(name, MODULES[i], strlen(MODULES[i])) == 0)
            name += strlen(MODULES[i]);
    for (size_t i = 0; i < COUNT_OF(BORROWED); i++)
        if (strcmp(BORROWED[i].name, name) == 0)
            return &BORROWED[i];
    return function_named(name);
}

const char *hint_for_function(Arena *arena, const char *name) {
    /* Of np.where() and x.shift(), the last word says what is meant. */
    const char *last = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    const char *hint = advice_on(name, FOR_FUNCTIONS, COUNT_OF(FOR_FUNCTIONS));
    if (!hint)
        hint = advice_on(last, FOR_FUNCTIONS, COUNT_OF(FOR_FUNCTIONS));
    if (!hint)
        hint = arena_print(arena,
                           "the functions are %s; a column with ( in its name needs backticks: "
                           "`Price (USD)`",
                           function_names(arena));
    return hint ? hint : "";
}

const char *hint_for_symbol(const char *text) {
    for (size_t i = 0; i < COUNT_OF(FOR_SYMBOLS); i++)
        if (strncmp(text, FOR_SYMBOLS[i].start, strlen(FOR_SYMBOLS[i].start)) == 0)
            return FOR_SYMBOLS[i].hint;
    return "a column with this character in its name needs backticks: `like this`";
}

const char *hint_for_name(const char *name) {
    return advice_on(name, FOR_NAMES, COUNT_OF(FOR_NAMES));
}
