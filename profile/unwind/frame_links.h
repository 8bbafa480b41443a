/* Tells where the frame pointer leads from a location, without a sample: the kernel follows it blindly. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/unwind/processor.h"

enum frame_link {
    LINK_NOT_JUDGED,
    LINK_TO_CALLER,   /* or nothing is known of the code */
    LINK_PAST_CALLER, /* the code has no frame here, so the pointer is still its caller's */
    LINK_ASTRAY,      /* it holds something else */
    LINK_NOT_KEPT,    /* the same, because the method was compiled without one */
};

/* For a location in a JVM. Never LINK_NOT_JUDGED. */
enum frame_link frame_links_judge(const struct processor *processor, struct images *images,
                                  const struct location *location);
