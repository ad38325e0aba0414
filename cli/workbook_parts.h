/* What a workbook's sheets have in common: their list, shared strings and cell styles. */
#pragma once

#include "workbook_xml.h"

enum { MOST_SHEETS = 4096, PART_NAME_BYTES = 256 };

typedef struct {
    char name[128];
    char id[64];                /* of its relationship to the workbook */
    char part[PART_NAME_BYTES]; /* empty for a chart */
    bool hidden;
} Sheet;

/* How a style shows a number. */
typedef enum { AS_NUMBER, AS_PERCENTAGE, AS_DATE, AS_TIME } Display;

typedef struct {
    Archive archive;
    Sheet *sheets;
    size_t sheet_count;
    bool counts_from_1904;
    Heap strings;       /* each with its terminator */
    Heap string_starts; /* uint32_t */
    Heap displays;      /* a byte for each cell style */
} Workbook;

/* Reads all but the sheets' cells. Set `archive.path` and `.error` first, and free it regardless.
 */
taut_status workbook_read_parts(Workbook *workbook);
void workbook_free(Workbook *workbook);

/* Follows the text of a string item, which may come in runs, and with a pronunciation to ignore.
 * Call it at the start and the end of every element. */
static inline void follow_rich_text(XmlReader *reader, Heap *text, bool *phonetic, const char *name,
                                    bool start) {
    if (xml_is(name, "rPh"))
        *phonetic = start;
    if (xml_is(name, "t"))
        reader->collecting = start && !*phonetic ? text : NULL;
}
