/* A cell's value as a field of CSV. Text is always quoted, and nothing else is. */
#pragma once

#include "xlsx/book.h"

void field_add_text(Buffer *line, const char *text);

/* `stored` is the number as the sheet holds it. */
void field_add_number(Buffer *line, const Book *book, const char *stored, Display display);
