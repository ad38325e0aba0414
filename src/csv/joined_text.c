#include "csv/joined.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A member keeps no descriptor, since there may be more files than a process can have open. */
static taut_status read_member(const void *context, uint64_t offset, void *bytes, size_t length,
                               taut_error *error) {
    const Member *member = context;
    if (member->spool)
        return input_read(member->spool, offset, bytes, length, error);
    Input file = member->grid.input;
    file.fd = open(member->path, O_RDONLY | O_CLOEXEC);
    if (file.fd < 0)
        return FAIL_SYSTEM(error, member->name, errno);
    bool failed =
        input_read(&file, offset, bytes, length, error) || input_check_unchanged(&file, error);
    close(file.fd);
    if (failed)
        error_prefix(error, "%s: ", member->name);
    return failed ? error->status : TAUT_OK;
}

Input member_input(const Member *member) {
    return (Input){.size = member->grid.end, .fd = -1, .read = read_member, .parts = member};
}

static uint64_t row_bytes_of(const Member *member) {
    return member->grid.end - member->grid.start.offset;
}

/* Of the first `count` members, the last to start at or before an offset or else a line. */
static const Member *find_member(const JoinedSource *joined, size_t count, Position at) {
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        const Member *member = &joined->members[middle];
        if (at.line ? member->first_line <= at.line : member->offset <= at.offset)
            low = middle;
        else
            high = middle;
    }
    return &joined->members[low];
}

static size_t copy_from(Text text, uint64_t offset, char *bytes, size_t most) {
    size_t length = size_min(text.length - offset, most);
    memcpy(bytes, text.bytes + offset, length);
    return length;
}

static taut_status read_text(const void *context, uint64_t offset, void *bytes, size_t length,
                             taut_error *error) {
    const JoinedSource *joined = context;
    for (char *out = bytes; length > 0;) {
        const Member *member = find_member(joined, joined->count, (Position){.offset = offset});
        uint64_t within = offset - member->offset;
        size_t count = 0;
        if (offset < joined->header.length) {
            count = copy_from(joined->header, offset, out, length);
        } else if (within < row_bytes_of(member)) {
            count = size_min(row_bytes_of(member) - within, length);
            TRY(read_member(member, member->grid.start.offset + within, out, count, error));
        } else {
            count =
                copy_from(text_of(member->last_break), within - row_bytes_of(member), out, length);
        }
        out += count;
        offset += count;
        length -= count;
    }
    return TAUT_OK;
}

Input joined_text(JoinedSource *joined) {
    uint64_t size = joined->header.length;
    for (size_t i = 0; i < joined->count; i++) {
        Member *member = &joined->members[i];
        member->offset = size;
        size += row_bytes_of(member) + strlen(member->last_break);
    }
    joined->members[0].first_line = 1 + count_line_breaks(joined->header, 0);
    joined->counted = 1;
    return (Input){.size = size, .fd = -1, .read = read_text, .parts = joined};
}

/* ---- Lines ---------------------------------------------------------------------------------- */

int64_t count_line_breaks(Text text, char before) {
    if (text.length == 0)
        return 0;
    const char *bytes = text.bytes;
    int64_t count = bytes[0] == '\r' || (bytes[0] == '\n' && before != '\r');
    for (size_t i = 1; i < text.length; i++)
        count += (bytes[i] == '\r') | ((bytes[i] == '\n') & (bytes[i - 1] != '\r'));
    return count;
}

/* Finds the first line of one more member. */
static bool count_lines(JoinedSource *joined) {
    Member *next = &joined->members[joined->counted];
    const Member *last = next - 1;
    char chunk[32 << 10] = "";
    char before = 0;
    next->first_line = last->first_line;
    for (uint64_t offset = last->offset; offset < next->offset; offset += sizeof chunk) {
        taut_error error;
        size_t length = size_min(next->offset - offset, sizeof chunk);
        if (read_text(joined, offset, chunk, length, &error) != TAUT_OK)
            return false;
        next->first_line += count_line_breaks((Text){chunk, length}, before);
        before = chunk[length - 1];
    }
    joined->counted++;
    return true;
}

/* Lines are counted only when a message needs them, which most jobs never do. */
Place joined_place(const taut_source *source, int64_t line) {
    JoinedSource *joined = (JoinedSource *)source;
    if (line == 0 || line < joined->members[0].first_line)
        return (Place){source->name, 0};
    monitor_enter(&joined->monitor);
    bool known = true;
    while (known && joined->counted < joined->count &&
           joined->members[joined->counted - 1].first_line <= line)
        known = count_lines(joined);
    const Member *member = find_member(joined, joined->counted, (Position){.line = line});
    monitor_leave(&joined->monitor);
    if (!known)
        return (Place){source->name, 0};
    return (Place){member->name, member->grid.start.line + line - member->first_line};
}
