/* What the tool says about itself when it loads the agent: "@SENDER.SEATS.TICKET," before the options. */
#pragma once

#include "base/buffer.h"

enum agent_sender {
    AGENT_SENDER_OTHER,   /* -agentpath, jattach or jcmd */
    AGENT_SENDER_USER,    /* perf-jvm attach, detach or resume */
    AGENT_SENDER_JOINING, /* a recorder, which has the one seat in `seats` */
    AGENT_SENDER_LEAVING, /* no recorder has any of `seats` now; with "detach", none is left */
};

/* Copies of the agent from different releases pass this to each other, so its layout must stay. */
struct agent_request {
    enum agent_sender sender;
    uint32_t ticket; /* unless it is 0, the sender holds a lock on this byte of the JVM's /tmp while it waits */
    uint64_t seats;  /* a bit for each */
};

/* In the ticket of a joining recorder: it reports its progress (agent_trim.h), and follows renewed files. */
#define AGENT_TICKET_ALLOWS_TRIM (UINT32_C(1) << 31)

/* Options to go with AGENT_SENDER_LEAVING when there is no more to say. Release 0.1.0 would take empty ones for a
 * start; to these it answers AGENT_NONE_HELD. */
#define AGENT_REQUEST_NO_OPTIONS "resume=(no thread)"

void agent_request_append(struct buffer *out, const struct agent_request *request);

/* Returns how many bytes of the text it takes up. If that is 0, the sender is AGENT_SENDER_OTHER. */
size_t agent_request_parse(struct agent_request *request, const char *text);

/* For the sender: takes a ticket, which holds until the descriptor is closed. 0 if the folder cannot be locked. */
uint32_t agent_request_take_ticket(int temporary_folder, uint32_t flags);

/* For the agent: whether the sender has given up or died, as while the JVM was stopped. */
bool agent_request_is_withdrawn(const struct agent_request *request);
