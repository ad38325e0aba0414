/* The forms of a result. Each appends to `out`, and leaves a lack of memory with its arena. */
#pragma once

#include "evaluate/result.h"
#include "report/document.h"

void render_text(const Document *document, bool coloured, Buffer *out);
void render_page(const Document *document, const taut_result *result, Buffer *out);
void render_fragment(const Document *document, const taut_result *result, Buffer *out);

/* JSON needs no document, and goes to the writer as it is made. */
taut_status render_json(const taut_result *result, taut_writer writer, taut_error *error);
