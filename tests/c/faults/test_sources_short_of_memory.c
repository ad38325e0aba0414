/* Each kind of source is opened and read, short of memory. */
#include "csv/reading.h"
#include "faults/attempts.h"
#include "faults/stream.h"
#include "xlsx/workbook.h"

#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- CSV ------------------------------------------------------------------------------------ */

static taut_status inspect_and_free(taut_source *source, Digest *digest, taut_error *error) {
    taut_result *result = NULL;
    taut_status status = taut_inspect(source, NULL, NULL, &result, error);
    taut_source_free(source);
    return digest_and_free(status, result, digest, error);
}

static taut_status inspect_file(void *table, Digest *digest, taut_error *error) {
    taut_source *source = NULL;
    TRY(open_table(table, &source, error));
    return inspect_and_free(source, digest, error);
}

static void opening_a_file_survives(void **state) {
    (void)state;
    FILE *table = generate_table(60);
    fail_each_allocation((Action){inspect_file, .context = table});
    fclose(table);
}

static void opening_a_compressed_export_survives(void **state) {
    (void)state;
    /* A cross-compiler's C library comes without iconv's modules. */
    iconv_t probe = iconv_open("UTF-8", "UTF-16LE");
    if ((intptr_t)probe == -1)
        skip();
    iconv_close(probe);
    static const uint16_t text[] = u"\uFEFFsep=;\r\nShop;Sales;Share\r\n;(EUR);(%)\r\n"
                                   u"Cafe\u0301;1.200,50;12,5%\r\nBar;300,00;NA\r\nNA;9,50;3%\r\n"
                                   u"Total;1.510,00;\r\n\r\nSource: generated\r\n";
    uint8_t packed[1024];
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.next_in = (uint8_t *)text;
    stream.avail_in = sizeof text - sizeof *text;
    stream.next_out = packed;
    stream.avail_out = sizeof packed;
    assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
    FILE *table = tmpfile();
    assert_int_equal(write(fileno(table), packed, stream.total_out), stream.total_out);
    fail_each_allocation((Action){inspect_file, .context = table});
    fclose(table);
}

/* ---- Workbooks and folders ------------------------------------------------------------------ */

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* It has shared text, a date, a merged range, a hidden row, a total, a formula with no value and a
 * second sheet. Rows that do not state their numbers cannot be read in pieces. */
static void write_busy_workbook(const char *path, bool numbered) {
    static const char *const rows[] = {
        "><c t='s'><v>0</v></c><c t='s'><v>1</v></c><c t='s'><v>2</v></c><c t='s'><v>3</v></c>",
        "><c t='s'><v>4</v></c><c s='1'><v>45000</v></c><c><v>2</v></c><c><f>C2</f></c>",
        "hidden='1'><c/><c s='1'><v>45001</v></c><c t='str'><v>3,5</v></c><c><v>1</v></c>",
        "><c t='s'><v>0</v></c><c s='1'><v>45002</v></c><c><v>7</v></c><c><v>4</v></c>",
        "><c/><c/><c><f>SUM(C2:C4)</f><v>9</v></c>"};
    Arena arena = {0};
    Buffer sheet = {.arena = &arena};
    buffer_add(&sheet, "<worksheet><sheetData>");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        buffer_print(&sheet, "<row %s='%zu' %s</row>", numbered ? "r" : "ht", i + 1, rows[i]);
    buffer_add(&sheet, "</sheetData><mergeCell ref='A2:A3'/></worksheet>");
    zipFile zip = zipOpen64(path, APPEND_STATUS_CREATE);
    add_part(zip, "_rels/.rels", "<r><Relationship Type='/officeDocument' Target='b.xml'/></r>");
    add_part(zip, "b.xml", "<workbook><sheet name='A' id='1'/><sheet name='B' id='2'/></workbook>");
    add_part(zip, "_rels/b.xml.rels",
             "<r><Relationship Id='1' Type='/worksheet' Target='sheet.xml'/>"
             "<Relationship Id='2' Type='/worksheet' Target='sheet.xml'/>"
             "<Relationship Type='/sharedStrings' Target='strings.xml'/>"
             "<Relationship Type='/styles' Target='styles.xml'/></r>");
    add_part(zip, "strings.xml",
             "<s><si><t>g</t></si><si><t>day</t></si><si><t>x</t></si><si><t>y</t></si>"
             "<si><r><t>a</t></r><r><t>b</t></r></si></s>");
    add_part(zip, "styles.xml", "<s><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/></cellXfs></s>");
    add_part(zip, "sheet.xml", buffer_string(&sheet));
    assert_int_equal(zipClose(zip, NULL), 0);
    arena_free(&arena);
}

static taut_status inspect_path(void *path, Digest *digest, taut_error *error) {
    taut_source *source = NULL;
    TRY(taut_source_open(path, &(taut_options){.threads = 1}, &source, error));
    return inspect_and_free(source, digest, error);
}

static void workbooks_and_folders_survive(void **state) {
    (void)state;
    char folder[] = "/tmp/taut-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    write_file("a.csv", "Title\n\nx;y;z\n1,5;4,5;a\n2;6;b\n3;5;b\n6,5;15,5;Total\n7;1;c\n");
    write_workbook("b.xlsx", "0.0", 5);
    write_file("c.csv", "y     x\n7.5   2.5\n8     3\n");
    write_busy_workbook("d.xlsx", true);
    write_busy_workbook("e.xlsx", false);
    static const char *const paths[] = {"a.csv", "b.xlsx", "c.csv", "d.xlsx", "e.xlsx"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        fail_each_allocation((Action){inspect_path, .context = (void *)paths[i]});
    fail_each_allocation((Action){inspect_path, .context = "d.xlsx", .lasting = true});
    fail_each_allocation((Action){inspect_path, .context = ".", .skip = 2});
    fail_each_allocation((Action){inspect_path, .context = "*.csv", .skip = 2});
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_int_equal(unlink(paths[i]), 0);
    assert_int_equal(rmdir(folder), 0);
}

/* ---- Tables in memory ----------------------------------------------------------------------- */

static const taut_array arrays[] = {
    {.name = "g", .data = (const char *[]){"a", "b", NULL, "a", "b"}, .element = TAUT_STRING},
    {.name = "day", .data = (int32_t[]){1, 2, 3, 4, 5}, .element = TAUT_INT32, .ticks_per_day = 1},
    {.name = "x", .data = (float[]){3, 1, 4, 1, 5}, .element = TAUT_FLOAT32},
    {.name = "y", .data = (double[]){2, 7, 1, 8, 3}},
};

static taut_status use_arrays(void *context, Digest *digest, taut_error *error) {
    (void)context;
    taut_source *source = NULL;
    TRY(taut_source_from_arrays(arrays, COUNT_OF(arrays), 5, &source, error));
    TRY(inspect_and_free(source, digest, error));
    taut_result *result = NULL;
    taut_problem problem = {.columns = arrays + 2, .column_count = 2, .rows = 5};
    taut_status status = taut_fit_arrays(&problem, NULL, &result, error);
    return digest_and_free(status, result, digest, error);
}

static void arrays_survive(void **state) {
    (void)state;
    fail_each_allocation((Action){.run = use_arrays});
}

static taut_status forecast_and_free(taut_source *source, Digest *digest, taut_error *error) {
    taut_result *result = NULL;
    taut_options options = {.series = "s", .horizon = "2", .threads = 1};
    taut_status status = taut_forecast(source, "y ~ s + lag(y, 1)", &options, &result, error);
    taut_source_free(source);
    return digest_and_free(status, result, digest, error);
}

static taut_status use_arrow(void *context, Digest *digest, taut_error *error) {
    (void)context;
    taut_source *source = NULL;
    TRY(stream_open(0, STREAM_PARTS, &source, error));
    TRY(inspect_and_free(source, digest, error));
    TRY(stream_open(0, STREAM_PARTS, &source, error));
    return forecast_and_free(source, digest, error);
}

static void arrow_survives(void **state) {
    (void)state;
    fail_each_allocation((Action){.run = use_arrow});
    assert_int_equal(stream_unreleased(), 0);
}

static taut_status use_parts(void *sample, Digest *digest, taut_error *error) {
    const taut_table_part parts[STREAM_PARTS] = {{"a", STREAM_PART_ROWS}, {"b", STREAM_PART_ROWS}};
    taut_parts table = {"table", sample, parts, STREAM_PARTS, .read = stream_read};
    taut_source *source = NULL;
    TRY(taut_source_from_parts(&table, &source, error));
    return forecast_and_free(source, digest, error);
}

static void parts_survive(void **state) {
    (void)state;
    taut_source *sample = NULL;
    taut_error error;
    assert_ok(stream_open(0, 1, &sample, &error), error);
    fail_each_allocation((Action){use_parts, .context = sample});
    taut_source_free(sample);
    assert_int_equal(stream_unreleased(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_a_file_survives),
        cmocka_unit_test(opening_a_compressed_export_survives),
        cmocka_unit_test(workbooks_and_folders_survive),
        cmocka_unit_test(arrays_survive),
        cmocka_unit_test(arrow_survives),
        cmocka_unit_test(parts_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
