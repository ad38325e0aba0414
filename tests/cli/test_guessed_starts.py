"""Threads guess where their first row starts, and a wrong guess must leave no trace."""


def test_a_table_pasted_into_a_cell_adds_no_levels(taut):
    pasted = "".join(f"{i},level{i},1,z\n" for i in range(30_000))
    rows = "".join(f'{i % 5},{"ab"[i % 2]},{i % 5 + 3 * (i % 2)},"\n{pasted}"\n' for i in range(12))
    taut.write("d.csv", "x,g,y,memo\n" + "1,a,1,z\n2,b,5,z\n" * 600 + rows)
    for threads in [1, 2, 3, 8]:
        estimates = taut.estimates("fit", "d.csv", "y ~ x + g", "--threads", threads)
        assert estimates == {"(Intercept)": 0, "x": 1, "g[b]": 3}
