#include "csv/unpack.h"

#include "csv/filter.h"

#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

/* A compressed file is refused once it has passed both of these. Tables shrink 3 to 30 times. */
enum { FREE_EXPANSION = 512 << 20, MOST_EXPANSION = 200 };

#define LITERAL(string)                                                                            \
    { string, sizeof(string) - 1 }

/* The first bytes of an input. */
typedef struct {
    char bytes[256];
    size_t length;
} Opening;

static taut_status read_opening(const Input *input, Opening *opening, taut_error *error) {
    opening->length = input->size < sizeof opening->bytes ? input->size : sizeof opening->bytes;
    return input_read(input, 0, opening->bytes, opening->length, error);
}

static bool opens_with(const Opening *opening, Text magic) {
    return opening->length >= magic.length &&
           memcmp(opening->bytes, magic.bytes, magic.length) == 0;
}

/* ---- gzip ----------------------------------------------------------------------------------- */

typedef struct {
    Filter filter;
    struct inflate_state stream;
    bool in_member; /* a file may be several, end to end */
} Inflater;

/* ISA-L misreads a header that comes in parts. */
static taut_status top_up(Inflater *inflater, taut_error *error) {
    Filter *filter = &inflater->filter;
    struct inflate_state *stream = &inflater->stream;
    if (stream->avail_in >= (inflater->in_member ? 1 : FILTER_BYTES / 2))
        return TAUT_OK;
    size_t length = 0;
    filter->offset -= stream->avail_in;
    TRY(filter_read(filter, &length, error));
    filter->offset += length;
    stream->next_in = (uint8_t *)filter->in;
    stream->avail_in = (uint32_t)length;
    return TAUT_OK;
}

/* Tape archivers and some servers pad a file to a whole block. */
static void skip_padding(struct inflate_state *stream) {
    for (; stream->avail_in > 0 && *stream->next_in == 0; stream->avail_in--)
        stream->next_in++;
}

static taut_status inflate_some(Filter *filter, Room *room, taut_error *error) {
    Inflater *inflater = (Inflater *)filter;
    struct inflate_state *stream = &inflater->stream;
    if (filter->made > FREE_EXPANSION && filter->made / MOST_EXPANSION > filter->offset)
        return FAIL(error, TAUT_BAD_DATA,
                    "it expands to over %d MiB, and to over %d times its size\n"
                    "if that is intended, decompress it first",
                    FREE_EXPANSION >> 20, MOST_EXPANSION);
    TRY(top_up(inflater, error));
    if (!inflater->in_member && (stream->avail_in == 0 || *stream->next_in == 0)) {
        skip_padding(stream);
        filter->finished = stream->avail_in == 0 && filter->offset == filter->from->size;
        return TAUT_OK;
    }
    if (!inflater->in_member)
        isal_inflate_reset(stream);
    stream->crc_flag = ISAL_GZIP;
    stream->next_out = (uint8_t *)room->next;
    stream->avail_out = (uint32_t)room->left;
    bool starved = stream->avail_in == 0;
    bool damaged = isal_inflate(stream) != ISAL_DECOMP_OK;
    inflater->in_member = stream->block_state != ISAL_BLOCK_FINISH;
    if (damaged || (starved && stream->avail_out == room->left && inflater->in_member))
        return FAIL(error, TAUT_BAD_DATA, "the gzip data is %s\ncopy or download the file again",
                    damaged ? "damaged" : "cut short");
    *room = (Room){(char *)stream->next_out, stream->avail_out};
    filter->finished =
        !inflater->in_member && stream->avail_in == 0 && filter->offset == filter->from->size;
    return TAUT_OK;
}

static taut_status gunzip(Input *input, Team *team, taut_error *error) {
    Inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater)
        return FAIL_MEMORY(error);
    inflater->filter.step = inflate_some;
    isal_inflate_init(&inflater->stream);
    taut_status status = filter_apply(&inflater->filter, input, team, error);
    free(inflater);
    return status;
}

/* ---- Encodings ------------------------------------------------------------------------------ */

typedef struct {
    Filter filter;
    iconv_t converter;
    const char *encoding;
} Recoder;

static taut_status recode_some(Filter *filter, Room *room, taut_error *error) {
    const Recoder *recoder = (Recoder *)filter;
    size_t length = 0;
    TRY(filter_read(filter, &length, error));
    char *in = filter->in;
    size_t unread = length;
    /* The last call, with no input, flushes a character that the converter holds back. */
    filter->finished = length == 0;
    bool stopped = iconv(recoder->converter, length ? &in : NULL, &unread, &room->next,
                         &room->left) == (size_t)-1;
    if (stopped && unread == length)
        return FAIL(error, TAUT_BAD_DATA,
                    "byte %s is not valid in the encoding %s\n"
                    "name the file's own encoding with --encoding",
                    grouped((int64_t)filter->offset + 1).text, recoder->encoding);
    filter->offset += length - unread;
    return TAUT_OK;
}

static taut_status recode(Input *input, const char *encoding, Team *team, taut_error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? FAIL_MEMORY(error)
                               : FAIL(error, TAUT_BAD_USAGE,
                                      "--encoding \"%s\" is not known\n"
                                      "try latin1, windows-1252 or UTF-16LE; iconv -l lists all",
                                      encoding);
    Recoder recoder = {{.step = recode_some}, converter, encoding};
    taut_status status = filter_apply(&recoder.filter, input, team, error);
    iconv_close(converter);
    return status;
}

static const char *marked_encoding(const Opening *opening) {
    if (opens_with(opening, (Text)LITERAL("\xFF\xFE")))
        return "UTF-16LE";
    return opens_with(opening, (Text)LITERAL("\xFE\xFF")) ? "UTF-16BE" : NULL;
}

/* ---- Files that are not CSV ----------------------------------------------------------------- */

static const struct {
    Text magic;
    const char *kind, *way_out;
} foreign_formats[] = {
    {LITERAL("PAR1\x15"), "a Parquet file",
     "the taut command of the Python package reads it, under a name that ends in .parquet: install "
     "that with its parquet extra"},
    {LITERAL("ARROW1\0"), "an Arrow or Feather file",
     "convert it with pandas.read_feather(...).to_csv(...), or give the data frame to taut.fit in "
     "Python"},
    {LITERAL("\xD0\xCF\x11\xE0"), "an .xls workbook, or one with a password",
     "save it as CSV, or as .xlsx without a password"},
    {LITERAL("PK\3\4"), "a zip archive or a workbook",
     "extract the CSV file or the workbook from it"},
    {LITERAL("SQLite format 3\0"), "an SQLite database",
     "export a table: sqlite3 -header -csv FILE 'select * from TABLE'"},
    {LITERAL("\x28\xB5\x2F\xFD"), "compressed with zstd", "decompress it with zstd -d"},
    {LITERAL("\xFD"
             "7zXZ"),
     "compressed with xz", "decompress it with xz -d"},
    {LITERAL("BZh91AY&SY"), "compressed with bzip2", "decompress it with bzip2 -d"},
    {LITERAL("7z\xBC\xAF"), "a 7-Zip archive", "extract the CSV file from it"},
    {LITERAL("\x89HDF"), "an HDF5 file", "convert it with pandas.read_hdf(...).to_csv(...)"},
    {LITERAL("\x93NUMPY"), "a NumPy array", "give it to taut.fit_arrays in Python"},
    {LITERAL("X\n\0\0"), "an R object", "convert it with write.csv(readRDS(...), ...)"},
    {LITERAL("RDX3\n"), "an R workspace", "load it in R, and save the table with write.csv"},
    {LITERAL("<stata_dta>"), "a Stata file", "convert it with pandas.read_stata(...).to_csv(...)"},
    {LITERAL("$FL2@"), "an SPSS file", "convert it with pandas.read_spss(...).to_csv(...)"},
    {LITERAL("%PDF-"), "a PDF document", "copy its table into a spreadsheet, and save that as CSV"},
    {LITERAL("<!DOCTYPE"), "a web page",
     "download the CSV file itself, not the page that shows it"},
    {LITERAL("<!doctype"), "a web page",
     "download the CSV file itself, not the page that shows it"},
    {LITERAL("<html"), "a web page", "download the CSV file itself, not the page that shows it"},
    {LITERAL("<?xml"), "an XML document", "open it in a spreadsheet, and save it as CSV"},
    {LITERAL("{\""), "JSON", "convert it with pandas.read_json(...).to_csv(...)"},
    {LITERAL("{\n"), "JSON", "convert it with pandas.read_json(...).to_csv(...)"},
    {LITERAL("[{"), "JSON", "convert it with pandas.read_json(...).to_csv(...)"},
    {LITERAL("[\n"), "JSON", "convert it with pandas.read_json(...).to_csv(...)"},
};

static taut_status refuse_foreign_format(const Opening *opening, taut_error *error) {
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (opens_with(opening, foreign_formats[i].magic))
            return FAIL(error, TAUT_BAD_DATA, "this is %s, not a CSV file\n%s",
                        foreign_formats[i].kind, foreign_formats[i].way_out);
    return TAUT_OK;
}

static taut_status refuse_binary(const Opening *opening, taut_error *error) {
    for (size_t i = 0; i < opening->length && opening->bytes[i] != '\n'; i++)
        if (opening->bytes[i] == '\0')
            return FAIL(error, TAUT_BAD_DATA,
                        "this is a binary file, or text that is not UTF-8\n"
                        "save it as CSV, or name its encoding: --encoding UTF-16LE");
    return TAUT_OK;
}

taut_status unpack(Input *input, const char *encoding, Team *team, Packing *packing,
                   taut_error *error) {
    const Text utf8_mark = LITERAL("\xEF\xBB\xBF");
    Opening opening;
    TRY(read_opening(input, &opening, error));
    *packing = (Packing){.gzip = opens_with(&opening, (Text)LITERAL("\x1F\x8B"))};
    if (packing->gzip) {
        TRY(gunzip(input, team, error));
        TRY(read_opening(input, &opening, error));
    }
    TRY(refuse_foreign_format(&opening, error));

    /* One option serves a training file and a test file, of which only one may need it. */
    if (opens_with(&opening, utf8_mark))
        encoding = NULL;
    else if (!encoding)
        encoding = marked_encoding(&opening);
    if (encoding) {
        TRY(recode(input, encoding, team, error));
        TRY(read_opening(input, &opening, error));
    }
    packing->encoding = encoding ? encoding : "UTF-8";
    packing->text_start = opens_with(&opening, utf8_mark) ? utf8_mark.length : 0;
    return refuse_binary(&opening, error);
}
