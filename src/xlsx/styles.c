#include "xlsx/styles.h"

#include "base/ascii.h"

enum { BUILT_IN_FORMATS = 164, FORMAT_IDS = 1 << 16 };

typedef struct {
    Buffer *displays;
    uint8_t *of_format; /* the display of each number format */
    bool in_formats, in_cell_styles;
} Styles;

/* ECMA-376, part 1, 18.8.30. Those from 27 to 36 and from 50 are East Asian. */
static Display display_of_built_in(size_t id) {
    if (id == 9 || id == 10)
        return AS_PERCENTAGE;
    if (id == 46)
        return AS_DURATION;
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47)
        return AS_TIME;
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? AS_DATE
                                                                                      : AS_NUMBER;
}

/* Reads a format's first section, less its literal text and its [colours and conditions]. */
static Display display_of_code(const char *code) {
    bool seen[128] = {0};
    for (; *code && *code != ';'; code++) {
        if (*code == '[' && code[1] && strchr("hHmMsS", code[1]) && code[2] != 'a')
            return AS_DURATION; /* as opposed to [Magenta] */
        if (*code == '"' || *code == '[')
            code = strchr(code + 1, *code == '"' ? '"' : ']');
        else if (strchr("\\_*", *code) && code[1])
            code++;
        else if (is_letter(*code) || *code == '%')
            seen[(*code | ' ') & 127] = true;
        if (!code)
            return AS_NUMBER;
    }
    bool time = seen['h'] || seen['s'];
    if (seen['y'] || seen['d'] || (seen['m'] && !time))
        return AS_DATE;
    if (time)
        return AS_TIME;
    return seen['%'] ? AS_PERCENTAGE : AS_NUMBER;
}

static taut_status start_in_styles(void *context, const char *name, const char **attributes) {
    Styles *styles = context;
    size_t id = xml_index(xml_attribute(attributes, "numFmtId")) % FORMAT_IDS;
    styles->in_formats |= xml_is(name, "numFmts");
    styles->in_cell_styles |= xml_is(name, "cellXfs");
    if (styles->in_formats && xml_is(name, "numFmt"))
        styles->of_format[id] = (uint8_t)display_of_code(xml_attribute(attributes, "formatCode"));
    if (styles->in_cell_styles && xml_is(name, "xf"))
        buffer_append(styles->displays, &styles->of_format[id], 1);
    return TAUT_OK;
}

static taut_status end_in_styles(void *context, const char *name) {
    Styles *styles = context;
    styles->in_formats &= !xml_is(name, "numFmts");
    styles->in_cell_styles &= !xml_is(name, "cellXfs");
    return TAUT_OK;
}

taut_status styles_read(const Archive *archive, const char *part, Buffer *displays,
                        taut_error *error) {
    Styles styles = {.displays = displays, .of_format = NEW(displays->arena, uint8_t, FORMAT_IDS)};
    TRY(arena_check(displays->arena, error));
    for (size_t id = 0; id < BUILT_IN_FORMATS; id++)
        styles.of_format[id] = (uint8_t)display_of_built_in(id);
    XmlReader reader = {&styles, .start = start_in_styles, .end = end_in_styles};
    TRY(xml_read_part(archive, part, &reader, error));
    return arena_check(displays->arena, error);
}
