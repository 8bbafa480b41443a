/* Sends OpenTelemetry profiles over HTTP. The caller does the waiting between tries. */
#pragma once

#include "base/cursor.h"
#include "capture/send/endpoint.h"

enum send_outcome {
    SEND_ACCEPTED,
    SEND_PARTLY_ACCEPTED, /* the rest must not be sent again */
    SEND_REJECTED,        /* for what the request holds, so it will never be accepted */
    SEND_FAILED,          /* it may be accepted once someone has put the settings or the receiver right */
    SEND_TRY_AGAIN,       /* the receiver is away or busy */
};

/* It holds no pointer, so it can go through a pipe. */
struct send_result {
    enum send_outcome outcome;
    bool is_web_page;           /* with SEND_ACCEPTED: the answer is HTML, such as a form to log in */
    bool may_be_for_content;    /* with SEND_FAILED: the status says so, but it may not be the receiver's own */
    uint64_t rejected_profiles; /* with SEND_PARTLY_ACCEPTED */
    uint64_t retry_after;       /* with SEND_TRY_AGAIN: the nanoseconds that the receiver asked for, or 0 */
    char text[1024];            /* a line for the user, with no secret; with SEND_ACCEPTED a warning, or "" */
};

/* Fails if nothing can be sent from this machine, for lack of curl. */
bool send_check(struct error *error);

/* One try, which takes up to the endpoint's timeout. */
struct send_result send_once(const struct endpoint *endpoint, struct cursor request);

/* The nanoseconds to wait after this many SEND_TRY_AGAIN in a row: a random time in the upper half of a limit that
 * doubles from 1 s to 64 s. What the receiver asked for is never cut short. */
uint64_t send_backoff(unsigned failures, uint64_t retry_after);
