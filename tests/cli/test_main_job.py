"""From a CSV file to a fit, a test error and predictions, on tables that can be worked by hand."""

from pytest import approx

SALES = "Sales ~ Temperature + Rainfall"


def codes(result):
    return [note["code"] for note in result["notes"]]


def test_given_coefficients_are_judged_and_not_fitted(taut):
    days = taut.examples / "five-days.csv"
    result = taut.json("evaluate", days, SALES, "--time", "Date", "--test", 2, "--coef", "20,20,-5")
    assert result["split"]["test_from"] == "2025-06-05"
    assert result["test"]["mse"] == approx((55**2 + 35**2) / 2)
    assert result["test"]["mae"] == approx(45)
    assert result["train"]["mse"] == approx(6125 / 3)


def test_unsorted_rows_are_split_by_their_date(taut):
    header, *days = (taut.examples / "five-days.csv").read_text().splitlines(keepends=True)
    shuffled = taut.write("d.csv", header + "".join(days[i] for i in (4, 0, 3, 2, 1)))
    result = taut.json("evaluate", shuffled, "Sales ~ .", "--test", 2)
    assert result["split"]["kind"] == "time"
    assert [row["estimate"] for row in result["coefficients"]] == approx(
        [380 / 9, 190 / 9, -50 / 9]
    )
    assert [row["std_error"] for row in result["coefficients"]] == [None] * 3
    assert result["test"]["mse"] == approx(5200 / 81)
    assert result["baseline"]["prediction"] == approx(1480 / 3)


def test_the_last_of_a_full_set_of_indicators_is_aliased(taut):
    table = taut.write("d.csv", "m,f,y\n1,0,1\n1,0,2\n0,1,4\n0,1,5\n")
    result = taut.json("fit", table, "y ~ m + f")
    assert [row["estimate"] for row in result["coefficients"]] == approx([4.5, -3, None])
    assert result["df_residual"] == 2
    assert "aliased" in codes(result)


def test_the_reference_is_a_level_that_the_fitted_rows_hold(taut):
    table = taut.write("d.csv", "g,y\nA,\nA,\nB,1\nB,3\nC,6\nC,8\n")
    assert taut.estimates("fit", table, "y ~ g") == approx({"(Intercept)": 2, "g[C]": 5})
    assert taut.estimates("fit", table, "y ~ factor(g, ref='C')") == approx(
        {"(Intercept)": 7, "factor(g)[B]": -5}
    )
    assert "dropped_rows" in codes(taut.json("fit", table, "y ~ g"))


def test_predictions_stay_aligned_with_their_rows(taut):
    table = taut.write("d.csv", "g,x,y\na,1,3\na,2,5\nb,1,13\nb,3,17\n")
    taut.output("fit", table, "y ~ x + g", "--save", "m.json")
    new = taut.write("new.csv", "x,g\n4,a\n,a\n4,z\n0,b\n")
    header, *lines = taut.output("predict", "m.json", new).splitlines()
    assert header == "prediction"
    assert [None if line == "NA" else float(line) for line in lines] == approx([9, None, None, 11])


def test_a_level_only_in_the_test_rows_is_unscored_for_the_baseline_too(taut):
    table = taut.write("d.csv", "g,y\na,1\na,3\nb,7\nb,9\na,4\nc,100\n")
    result = taut.json("evaluate", table, "y ~ g", "--last", "--test", 2)
    assert (result["test"]["rows"], result["test"]["unscored"]) == (1, 1)
    assert (result["test"]["mse"], result["baseline"]["mse"]) == approx((4, 1))
    assert "unseen_level" in codes(result)


def test_r2_is_against_the_test_mean_and_skill_against_the_baseline(taut):
    table = taut.write("d.csv", "x,y\n1,1\n2,2\n3,3\n9,10\n9,12\n")
    test = taut.json("evaluate", table, "y ~ x", "--last", "--test", 2)["test"]
    assert (test["r2"], test["skill"]) == approx((-4, 77 / 82))


def test_a_constant_target_has_no_r2(taut):
    table = taut.write("d.csv", "x,y\n1,0.1\n2,0.1\n4,0.1\n")
    assert taut.json("fit", table, "y ~ x")["train"]["r2"] is None


def test_a_share_of_the_rows_is_exact(taut):
    table = taut.write("d.csv", "x,y\n" + "1,2\n2,5\n3,5\n4,9\n" * 25)
    result = taut.json("evaluate", table, "y ~ x", "--test", 0.07)
    assert result["split"]["kind"] == "random"
    assert (result["train"]["rows"], result["test"]["rows"]) == (93, 7)


def test_a_decimal_after_many_integers_is_not_truncated(taut):
    table = taut.write("d.csv", "x,y\n" + "0,0\n" * 200_000 + "1.5,3\n")
    assert taut.estimates("fit", table, "y ~ x")["x"] == approx(2)


def test_text_after_many_numbers_is_an_error_at_that_cell(taut):
    table = taut.write("d.csv", "rain,y\n" + "1,2\n2,5\n" * 100_000 + "trace,3\n")
    message = taut.error("fit", table, "y ~ rain")
    assert message.startswith("taut: d.csv:200002:")
    assert "rain" in message
    assert "trace" in message


def test_a_misspelt_column_gets_the_nearest_name(taut):
    assert "Temperature" in taut.error("fit", taut.examples / "ice-cream.csv", "Sales ~ Temprature")


def test_the_example_gives_back_the_rule_that_generated_it(taut):
    result = taut.json("evaluate", taut.examples / "ice-cream.csv", f"{SALES} + weekday(Date)")
    rows = {row["name"]: row for row in result["coefficients"]}
    for name, truth in {"Temperature": 19, "Rainfall": -5, "weekday(Date)[Sun]": 60}.items():
        assert abs(rows[name]["estimate"] - truth) < 3 * rows[name]["std_error"]
    assert result["test"]["rmse"] == approx(30, rel=0.15)


def test_text_that_lost_its_quotes_gets_them_suggested(taut):
    taut.write("d.csv", "day,x,y\nSun,1,2\nSat,2,4\nSun,3,7\n")
    assert """'day == "Sun"'""" in taut.error("fit", "d.csv", "y ~ x", "--where", "day == Sun")


def test_each_cause_of_a_lost_prediction_is_named(taut):
    taut.write("d.csv", "x,y\n1,2\n2,4\n3,7\n")
    taut.output("fit", "d.csv", "y ~ log(x)", "--save", "m.json")
    note = taut.run("predict", "m.json", "-", stdin="x\nNA\n0\n2\n").stderr
    assert "2 of 3 rows" in note and "missing in x (1)" in note and "infinite" in note


def test_a_date_column_that_cannot_split_is_named(taut):
    taut.write("d.csv", "issued,x,y\n2025-01-01,1,2\n2025-01-01,2,4\n2025-01-01,3,7\n")
    assert '"issued"' in taut.error("evaluate", "d.csv", "y ~ x")


def test_a_constant_target_is_fitted(taut):
    for rows, value in ((3, 1_000_000_007), (6, 2), (9, 2)):
        taut.table("d.csv", {"x": range(1, rows + 1), "y": [value] * rows})
        assert taut.estimates("fit", "d.csv", "y ~ x") == {"(Intercept)": value, "x": 0}
