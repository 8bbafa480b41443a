/* Builds the sidecar's records for one class of the method table. */
#pragma once

#include "agent/code/definitions.h"
#include "agent/hotspot/class_walk.h"
#include "base/period.h"

/* For AUTO(class_records). Start it with the series of numbers in `definitions`, and the rest zeroed. */
struct class_records {
    struct definitions definitions;
    struct buffer entries; /* a methods record, or nothing if the class has no method */
    struct buffer vacated; /* a vacated record of the same addresses, or nothing */
    uint64_t first_date;   /* of either */
    struct buffer strings;
    struct class_method method;
};

void class_records_deinit(struct class_records *records);

/* Replaces the records. The methods have their addresses from the end of `doubt`, and may have taken them at any time
 * in it. The records count only if the walk is still current afterwards. False if the JVM gives no answer. */
bool class_records_build(struct class_records *records, struct class_walk *walk, jvmtiEnv *jvmti, bool reads_smap,
                         struct period doubt);
