/* The types in our JFR files, and the metadata event that declares them. */
#pragma once

#include "base/buffer.h"

/* Each is that type's id in the file. The format fixes the first two. */
enum jfr_type {
    JFR_METADATA,
    JFR_CHECKPOINT,

    JFR_BOOLEAN,
    JFR_INT,
    JFR_LONG,
    JFR_STRING,

    JFR_LABEL,
    JFR_DESCRIPTION,
    JFR_CATEGORY,
    JFR_CONTENT_TYPE,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    JFR_MEMORY_ADDRESS,
    JFR_UNSIGNED,

    JFR_SYMBOL,
    JFR_PACKAGE,
    JFR_CLASS_LOADER,
    JFR_CLASS,
    JFR_METHOD,
    JFR_FRAME_TYPE,
    JFR_STACK_FRAME,
    JFR_STACK_TRACE,
    JFR_THREAD_GROUP,
    JFR_THREAD,
    JFR_THREAD_STATE,

    JFR_EXECUTION_SAMPLE,
    JFR_WALL_CLOCK_SAMPLE,
    JFR_MONITOR_ENTER,
    JFR_THREAD_PARK,
    JFR_ALLOCATION_SAMPLE,
    JFR_LIVE_OBJECT,
    JFR_GC_PAUSE,
    JFR_ACTIVE_SETTING,

    JFR_TYPE_COUNT,
};

/* Appends the metadata event. Readers show times in the zone that is this many seconds east of UTC. */
void jfr_types_put_metadata(struct buffer *out, long zone_offset);
