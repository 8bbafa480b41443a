/* Tells where the frame pointer leads from a location, without a sample: the kernel follows it blindly. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/unwind/processor.h"

enum frame_link {
    LINK_NOT_JUDGED,
    LINK_TO_CALLER,    /* or nothing is known of the code */
    LINK_PAST_CALLER,  /* the code has no frame here, so the pointer is still its caller's */
    LINK_BY_REGISTER,  /* the same, and the link register says who that is */
    LINK_STALE,        /* to what the link register held when a signal came, and from there past the interrupted code */
    LINK_TO_OWN_FRAME, /* from a frame inside the code's own, whose return address means nothing */
    LINK_ASTRAY,       /* it holds something else */
    LINK_NOT_KEPT,     /* the same, because the method was compiled without one */
};

/* For a location in a JVM. Never LINK_NOT_JUDGED. */
enum frame_link frame_links_judge(const struct processor *processor, struct images *images,
                                  const struct location *location);
