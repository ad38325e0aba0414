"""make_seeds.py TAUT: generates the small table, the seeds and a dictionary, in this folder."""

import gzip
import json
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

TABLE = "y,x,z,g,h,k,day,w,t\n" + "".join(
    f"{i * 7 % 11 + i / 4},{i % 5 - 1},{'' if i == 3 else 1.5**i},{'abé'[i % 3]},{'pq'[i // 7]},"
    f"{i % 4},2024-0{1 + i % 3}-{10 + i} 0{i % 2}:30,{1 + i % 3},{i % 7}\n"
    for i in range(14)
)

CSV = [
    f"\n{TABLE}",
    '\ny,g,note\r\n1,"a","two\r\nlines"\r\n2,NA,12" pizza\r\n3,"b","""q"""\r\n4,"a",\r\n',
    "\nsep=;\nTitle\n\ny;x;p\n;(EUR);\n1,5;1.200,00 €;5%\n2,5;(30,10);7%\nTotal;1.169,90;\n\nEnd\n",
    "\ny\td\te\r1\t01/02/2024\t3 Jan 2024\r2\t13/02/24\tMay 5th, 2024\r4\t#N/A\t?\r",
    '\n\ufeffy|x|\n1e-3| "$1,234.5" |\n-.12345678901234567890|inf|\n9007199254740993|0|\n',
    "no_header\n1,2\n3,5\n4,4\n",
    "na=-99\ny,x\n1,-99.0\n2,3\n5,4\n",
    "skip=1\njunk\ny,x\n1,2\n2,3\n",
    "decimal=,\ny;x\n1,200;2\n2;3\n",
    "delimiter= \ny x\n1 2\n2 3\n",
    "date_format=%Y%m%d\ny,d\n1,20240101\n2,20240305\n",
    b"encoding=latin1\ny,g\n1,caf\xe9\n2,b\n",
    b"\n" + "y,g\n1,é\n2,b\n".encode("utf-16"),
    b"\n" + gzip.compress(b"y,x\n1,2\n2,3\n4,4\n", mtime=0),
]

FORMULAS = [
    "y ~ .",
    "y ~ 0 + x * g - h",
    "log1p(y) ~ poly(x, 2):h + sqrt(abs(z)) + exp(-x)",
    "I(y / w) ~ (x + z + h)^2 + I(x^2 > 1) + I(2 * x)",
    "y ~ ns(z, 3) * h + ns(day, df = 2)",
    "y ~ factor(k, ref = 2) + `g` + factor(x > 0)",
    "y ~ pmin(x, 1) + fill(z, 0)",
    "y ~ x + z | g + k:h",
    "y ~ lag(y, 1) + lag(moving_mean(log(y), 3), 2) + fourier(day, 2, 7d)",
    "np.log1p(y) ~ C(k) + as.factor(w) + I(x**2) + log10(z)",
    "y ~ year(day) + month(day) + weekday(day) + hour(day) + day",
]
CONDITIONS = ['g != "a" | !(x <= 0)', 'day >= "2024-01-12" & month(day) != "Mar"', "g < h"]

DATES = [
    "2024-02-29",
    "2025-06-02T14:30:05.25+02:00",
    "1969-12-31 23:59:59Z",
    "2025/1/31 2:30 PM",
    "01/02/25",
    "31.01.2025 14:30 UTC",
    "Mon, 31-Jan-2025",
    "January 31st, 2025",
    "20250131 143005\n%Y%m%d %H%M%S",
    "5 May 99 +0100\n%d %b %y %z",
]

OPTIONS = [
    "impute random folds=3 charts",
    "charts diagnostics se=hc3 weights=w level=0.5",
    "anova covariance se=hac:2 hypothesis=x=1,(Intercept)/2=-(x+3e0)*2",
    "se=cluster:g,k hypothesis=g[b]=C(h)[T.q]=`x` random folds=loo",
    "loss=absolute charts se=bootstrap",
    "quantile=0.9 weights=k charts where=x>0",
    "penalty=lasso lambda=1se charts weights=w",
    "penalty=none,ridge,elastic alpha=0.2 lambda=0.1 random folds=2",
    "solver=gd charts se=cluster:h",
    "coef=1,2 test=3 verbatim",
    "time=day test=9d gap=2 by=g refit charts",
    "time=k test_from=2 curve verbatim",
    "random folds=loo seed=1 charts",
    "group=g folds=3 metric=mae loss=squared,absolute",
    "last folds=2 test=20% quantile=0.2 charts",
    "each=h original charts",
    "time=t series=h horizon=2 season=3 charts verbatim",
    "time=t series=h horizon=1 folds=2 each=h loss=absolute",
    "penalty=lasso impute charts",
    "penalty=elastic alpha=0.3 lambda=1se group=k",
    "penalty=ridge,none lambda=0.5 weights=w",
    "impute anova covariance se=cluster:g,k",
    "hypothesis=x=1,2*x=g[b] hypothesis=(Intercept)=0 se=hac:2",
]

# Between them they fill every field of a model file.
MODELS = [
    ["y ~ x", "--weights=w", "--covariance"],
    ["y ~ g:h"],
    ["y ~ x:month(day)", "--se=hc1"],
    ["y ~ x", "--coef=1,2"],
    ["log1p(y) ~ x", "--each=h", "--original"],
    ["y ~ lag(y, 1)", "--time=t", "--series=h", "--quantile=0.3"],
    ["y ~ ns(z, 2) + g * h", "--impute"],
    ["y ~ x + g", "--penalty=elastic"],
    ["y ~ x | g + h"],
]

PARTS = {
    "_rels/.rels": '<r><Relationship Type="/officeDocument" Target="xl/workbook.xml"/></r>',
    "xl/workbook.xml": '<w><workbookPr date1904="0"/><sheet name="S" id="a" state="visible"/></w>',
    "xl/_rels/workbook.xml.rels": '<r><Relationship Id="a" Type="/worksheet" Target="sheet1.xml"/>'
    '<Relationship Type="/sharedStrings" Target="sharedStrings.xml"/>'
    '<Relationship Type="/styles" Target="/xl/styles.xml"/></r>',
    "xl/sharedStrings.xml": "<s><si><t>y</t></si><si><t>a_x000A_</t><rPh><t>b</t></rPh></si></s>",
    "xl/styles.xml": '<s><numFmts><numFmt numFmtId="164" formatCode="[Red]h:mm\\ "/></numFmts>'
    '<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="164"/></cellXfs></s>',
    "xl/sheet1.xml": "<worksheet><sheetData>"
    '<row r="1"><c t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c></row>'
    '<row><c s="2"><f>A1</f><v>0.15</v></c><c r="C2" s="1"><v>45000.5</v></c></row>'
    '<row r="5"><c t="b"><v>1</v></c><c t="inlineStr"><is><t>"q"</t></is></c>'
    '<c s="3"><v>0.25</v></c><c t="e"><v>#N/A</v></c></row></sheetData></worksheet>',
}

WORDS = (
    '1e308 1e-320 4294967296 9223372036854775807 -1 null true [] {} "" NA Total sep= 0000 9999 '
    "I( log( poly( factor( ref= month( == ^ %s %j %U %z %p XFD1048576 _xD800_ date text number "
    "ns( df= lag( moving_mean( fill( fourier( 7d 12m | ** C( np. [missing] (Intercept) 1se hac: "
    "cluster: penalty= lambda= alpha= impute anova hypothesis= each= horizon= series= original"
)


def archive() -> bytes:
    out = BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in PARTS.items():
            file.writestr(zipfile.ZipInfo(name), text)
    return out.getvalue()


def model(taut: str, *arguments: str) -> str:
    """Without its spaces, so that more mutations land on a value."""
    command = [taut, "fit", "table.csv", *arguments, "--save", "-"]
    saved = subprocess.run(command, capture_output=True, check=True).stdout
    return json.dumps(json.loads(saved), separators=(",", ":"))


def main(taut: str) -> None:
    Path("table.csv").write_text(TABLE, encoding="utf-8")
    Path("words.dict").write_text("".join(f"{json.dumps(word)}\n" for word in WORDS.split()))
    seeds = {
        "csv": CSV,
        "formula": FORMULAS + [f"y ~ x\n{condition}" for condition in CONDITIONS],
        "options": [
            bytes([place + number, formula, 0]) + options.replace(" ", "\n").encode()
            for place, formula in enumerate([0, 3, 5, 8, 10, 11, 14, *range(16, 21)])
            for number, options in enumerate(OPTIONS)
        ],
        "dates": DATES,
        "xlsx": ["\n".join(PARTS.values()), archive()],
        "model": [model(taut, *arguments) for arguments in MODELS],
    }
    for name, inputs in seeds.items():
        Path(name).mkdir(exist_ok=True)
        for number, seed in enumerate(inputs):
            Path(name, f"seed-{number}").write_bytes(
                seed.encode() if isinstance(seed, str) else seed
            )


if __name__ == "__main__":
    main(sys.argv[1])
