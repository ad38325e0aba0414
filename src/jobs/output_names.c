/* A file's name is a promise about its format, which other programs believe. */
#include "base/text.h"

#include <strings.h>

/* Any other ending, such as .txt or .v2, promises nothing. */
static const char FORMATS[] =
    "csv tsv tab json jsonl ndjson html svg xml yaml yml toml md tex rtf "
    "xlsx xlsm xlsb xls ods numbers docx doc odt pptx pdf png jpg jpeg gif "
    "parquet pq feather arrow ipc orc avro db sqlite duckdb h5 hdf5 nc mat "
    "npy npz pkl pickle joblib onnx pmml pt rds rda rdata dta sav sas7bdat "
    "gz bz2 xz zst lz4 zip 7z tar tgz";

static bool names_a_format(const char *ending) {
    Text rest = text_of(FORMATS);
    for (Text format; text_split(&rest, ' ', &format);)
        if (strlen(ending) == format.length &&
            strncasecmp(ending, format.bytes, format.length) == 0)
            return true;
    return false;
}

taut_status taut_option_check_path(const taut_option *option, const char *path, taut_error *error) {
    const char *dot = strrchr(path, '.');
    if (!option->format || !dot || !names_a_format(dot + 1) ||
        strcasecmp(dot + 1, option->format) == 0)
        return TAUT_OK;
    /* For next.csv.gz, suggest next.csv. */
    int stem = (int)(dot - path);
    int inner = stem - (int)strlen(option->format) - 1;
    if (inner > 0 && path[inner] == '.' &&
        strncmp(path + inner + 1, option->format, strlen(option->format)) == 0)
        stem = inner;
    return FAIL(error, TAUT_BAD_USAGE,
                "--%s writes a .%s file, but %s is named as a %s file\nname it %.*s.%s",
                option->name, option->format, path, dot, stem, path, option->format);
}
