#include "csv/unpack.h"

#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

enum {
    CHUNK_BYTES = 256 << 10,
    /* A compressed file is refused once it has passed both of these. Tables shrink 3 to 30 times.
     */
    FREE_EXPANSION = 512 << 20,
    MOST_EXPANSION = 200,
};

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

/* One input on its way to becoming another. */
typedef struct {
    const Input *from;
    uint64_t offset;
    Input to;
    char in[CHUNK_BYTES], out[CHUNK_BYTES];
} Transfer;

typedef taut_status Filter(Transfer *transfer, const char *encoding, taut_error *error);

static taut_status read_chunk(Transfer *transfer, size_t *length, taut_error *error) {
    uint64_t left = transfer->from->size - transfer->offset;
    *length = left < CHUNK_BYTES ? (size_t)left : CHUNK_BYTES;
    return input_read(transfer->from, transfer->offset, transfer->in, *length, error);
}

static taut_status apply(Filter *filter, Input *input, const char *encoding, taut_error *error) {
    Transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return FAIL_MEMORY(error);
    transfer->from = input;
    transfer->offset = 0;
    transfer->to = EMPTY_INPUT;
    taut_status status = filter(transfer, encoding, error);
    if (status == TAUT_OK)
        status = input_check_unchanged(input, error);
    input_close(input);
    *input = transfer->to;
    free(transfer);
    return status;
}

/* ---- gzip ----------------------------------------------------------------------------------- */

static taut_status inflate_all(Transfer *transfer, struct inflate_state *stream,
                               taut_error *error) {
    for (bool ended = true; !ended || stream->avail_in || transfer->offset < transfer->from->size;
         ended = stream->block_state == ISAL_BLOCK_FINISH) {
        /* A file may be several members, end to end. ISA-L misreads a header that comes in parts.
         */
        if (stream->avail_in < (ended ? CHUNK_BYTES / 2 : 1)) {
            size_t length = 0;
            transfer->offset -= stream->avail_in;
            TRY(read_chunk(transfer, &length, error));
            transfer->offset += length;
            stream->next_in = (uint8_t *)transfer->in;
            stream->avail_in = (uint32_t)length;
        }
        if (ended)
            isal_inflate_reset(stream);
        stream->crc_flag = ISAL_GZIP;
        stream->next_out = (uint8_t *)transfer->out;
        stream->avail_out = CHUNK_BYTES;
        bool starved = stream->avail_in == 0;
        bool damaged = isal_inflate(stream) != ISAL_DECOMP_OK;
        if (damaged || (starved && stream->avail_out == CHUNK_BYTES &&
                        stream->block_state != ISAL_BLOCK_FINISH))
            return FAIL(error, TAUT_BAD_DATA,
                        "the gzip data is %s\ncopy or download the file again",
                        damaged ? "damaged" : "cut short");
        TRY(input_append(&transfer->to, transfer->out, CHUNK_BYTES - stream->avail_out, error));
        if (transfer->to.size > FREE_EXPANSION &&
            transfer->to.size / MOST_EXPANSION > transfer->offset)
            return FAIL(error, TAUT_BAD_DATA,
                        "it expands to over %d MiB, and to over %d times its size\n"
                        "if that is intended, decompress it first",
                        FREE_EXPANSION >> 20, MOST_EXPANSION);
    }
    return TAUT_OK;
}

static taut_status gunzip(Transfer *transfer, const char *encoding, taut_error *error) {
    (void)encoding;
    struct inflate_state *stream = malloc(sizeof *stream);
    if (!stream)
        return FAIL_MEMORY(error);
    isal_inflate_init(stream);
    taut_status status = inflate_all(transfer, stream, error);
    free(stream);
    return status;
}

/* ---- Encodings ------------------------------------------------------------------------------ */

static taut_status convert_all(Transfer *transfer, iconv_t converter, const char *encoding,
                               taut_error *error) {
    for (size_t length = 1; length > 0;) {
        TRY(read_chunk(transfer, &length, error));
        char *in = transfer->in;
        char *out = transfer->out;
        size_t unread = length;
        size_t room = CHUNK_BYTES;
        /* The last call, with no input, flushes a character that the converter holds back. */
        bool stopped = iconv(converter, length ? &in : NULL, &unread, &out, &room) == (size_t)-1;
        if (stopped && unread == length)
            return FAIL(error, TAUT_BAD_DATA,
                        "byte %s is not valid in the encoding %s\n"
                        "name the file's own encoding with --encoding",
                        grouped((int64_t)transfer->offset + 1).text, encoding);
        transfer->offset += length - unread;
        TRY(input_append(&transfer->to, transfer->out, CHUNK_BYTES - room, error));
    }
    return TAUT_OK;
}

static taut_status recode(Transfer *transfer, const char *encoding, taut_error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? FAIL_MEMORY(error)
                               : FAIL(error, TAUT_BAD_USAGE,
                                      "--encoding \"%s\" is not known\n"
                                      "try latin1, windows-1252 or UTF-16LE; iconv -l lists all",
                                      encoding);
    taut_status status = convert_all(transfer, converter, encoding, error);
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
     "convert it with pandas.read_parquet(...).to_csv(...), or give the data frame to taut.fit in "
     "Python"},
    {LITERAL("ARROW1\0"), "an Arrow or Feather file",
     "convert it with pandas.read_feather(...).to_csv(...), or give the data frame to taut.fit in "
     "Python"},
    {LITERAL("\xD0\xCF\x11\xE0"), "an .xls workbook, or one with a password",
     "save it as CSV, or as .xlsx without a password"},
    {LITERAL("PK\3\4"), "a zip archive or a workbook",
     "unzip it, or save the sheet as CSV; the taut command reads .xlsx when given the file's path"},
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

taut_status unpack(Input *input, const char *encoding, Packing *packing, taut_error *error) {
    const Text utf8_mark = LITERAL("\xEF\xBB\xBF");
    Opening opening;
    TRY(read_opening(input, &opening, error));
    *packing = (Packing){.gzip = opens_with(&opening, (Text)LITERAL("\x1F\x8B"))};
    if (packing->gzip) {
        TRY(apply(gunzip, input, NULL, error));
        TRY(read_opening(input, &opening, error));
    }
    TRY(refuse_foreign_format(&opening, error));

    /* One option serves a training file and a test file, of which only one may need it. */
    if (opens_with(&opening, utf8_mark))
        encoding = NULL;
    else if (!encoding)
        encoding = marked_encoding(&opening);
    if (encoding) {
        TRY(apply(recode, input, encoding, error));
        TRY(read_opening(input, &opening, error));
    }
    packing->encoding = encoding ? encoding : "UTF-8";
    packing->text_start = opens_with(&opening, utf8_mark) ? utf8_mark.length : 0;
    return refuse_binary(&opening, error);
}
