/* The three numbers are hexadecimal, and have a fixed width. */
#include "format/agent_request.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "base/descriptor.h"

void agent_request_append(struct buffer *out, const struct agent_request *request) {
    buffer_printf(out, "@%x.%016" PRIx64 ".%08" PRIx32 ",", request->sender, request->seats, request->ticket);
}

static void expect(struct cursor *text, char wanted) {
    char found;
    cursor_read(text, &found, 1);
    if (found != wanted)
        cursor_fail(text);
}

static uint64_t read_number(struct cursor *text, size_t width, char separator) {
    char digits[17] = {0};
    cursor_read(text, digits, width);
    if (strspn(digits, "0123456789abcdef") != width)
        cursor_fail(text);
    expect(text, separator);
    return strtoull(digits, NULL, 16);
}

size_t agent_request_parse(struct agent_request *request, const char *text) {
    *request = (struct agent_request){0};
    struct cursor rest = cursor_over(text, strlen(text));
    expect(&rest, '@');
    uint64_t sender = read_number(&rest, 1, '.');
    uint64_t seats = read_number(&rest, 16, '.');
    uint64_t ticket = read_number(&rest, 8, ',');
    if (rest.overrun || sender == AGENT_SENDER_OTHER || sender > AGENT_SENDER_LEAVING)
        return 0;
    *request = (struct agent_request){(enum agent_sender)sender, (uint32_t)ticket, seats};
    return strlen(text) - cursor_left(&rest);
}

uint32_t agent_request_take_ticket(int temporary_folder, uint32_t flags) {
    uint32_t ticket = ((uint32_t)(clock_now() % INT32_MAX) + 1) | flags;
    struct flock lock = {.l_type = F_RDLCK, .l_start = ticket, .l_len = 1};
    return fcntl(temporary_folder, F_OFD_SETLK, &lock) ? 0 : ticket;
}

bool agent_request_is_withdrawn(const struct agent_request *request) {
    if (!request->ticket)
        return false;
    AUTO_CLOSE int folder = descriptor_open("/tmp", O_RDONLY | O_DIRECTORY, 0);
    struct flock lock = {.l_type = F_WRLCK, .l_start = request->ticket, .l_len = 1};
    if (fcntl(folder, F_OFD_GETLK, &lock))
        return false;
    return lock.l_type == F_UNLCK;
}
