/* --anova, --hypothesis and --covariance, as tables. */
#include "numeric/distributions.h"
#include "report/describe.h"

static void add_test_columns(Section *table) {
    ADD_NUMBER_COLUMNS(table, "df", "F");
    add_column(table, "p", ALIGN_RIGHT);
}

static void add_test(Section *table, const taut_test *test) {
    add_count(table, (int64_t)test->df);
    add_figure(table, figure(test->f, 3));
    add_figure(table, figure_p_value(test->p_value));
}

static void describe_anova(const taut_result *result, Document *document) {
    Section *table = add_section(document, "Tests of the terms");
    add_column(table, "term", ALIGN_LEFT);
    add_test_columns(table);
    for (size_t i = 0; i < result->anova_count; i++) {
        add_cell(table, result->anova[i].name);
        add_test(table, &result->anova[i]);
    }
    add_remark(table, "A small p shows that a term adds to the others, leaving aside any "
                      "interactions of its own.");
}

static void describe_hypotheses(const taut_result *result, Document *document) {
    const taut_model *model = result->model;
    Section *table = add_section(document, "Hypotheses");
    add_estimate_columns(table, "hypothesis", model->level);
    add_test_columns(table);
    bool any_single = false;
    for (size_t i = 0; i < result->hypothesis_count; i++) {
        const taut_test *test = &result->hypotheses[i];
        taut_coefficient estimate = {.estimate = test->estimate};
        double reach = t_quantile((1 + model->level) / 2, test->df_denominator);
        coefficient_set_std_error(&estimate, test->std_error, reach, test->df_denominator);
        any_single |= test->df == 1;
        add_cell(table, test->name);
        add_estimate(table, &estimate, "");
        add_test(table, test);
    }
    add_remark(table, "A small p is evidence against a hypothesis.%s",
               any_single ? " The estimate is its left side less its right." : "");
}

/* The lower triangle, in bands of columns. Each band but the first starts with its own headings. */
static void describe_covariance(const taut_result *result, Document *document) {
    enum { BAND = 5, MOST_SHOWN = 50 };
    const taut_coefficient *coefficients = result->model->coefficients;
    size_t count = model_layout(result->model)->count;
    size_t width = size_min(count, BAND);
    Section *table = add_section(document, "Covariance of the coefficients");
    if (count > MOST_SHOWN) {
        add_remark(table, "The covariance of %s coefficients is too large to show; --json has it.",
                   grouped((int64_t)count).text);
        return;
    }
    add_column(table, "covariance", ALIGN_LEFT);
    for (size_t j = 0; j < width; j++)
        add_column(table, coefficients[j].name, ALIGN_RIGHT);
    for (size_t first = 0; first < count; first += BAND) {
        for (size_t j = 0; first > 0 && j <= width; j++)
            add_cell(table, j > 0 && first + j <= count ? coefficients[first + j - 1].name : "");
        for (size_t i = first; i < count; i++) {
            add_cell(table, coefficients[i].name);
            for (size_t j = first; j < first + width; j++)
                add_figure(table, figure(j <= i ? result->covariance[i * count + j] : NAN, 3));
        }
    }
}

void describe_tests(const taut_result *result, Document *document) {
    if (result->anova_count)
        describe_anova(result, document);
    if (result->hypothesis_count)
        describe_hypotheses(result, document);
    if (result->covariance)
        describe_covariance(result, document);
}
