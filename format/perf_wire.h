/* The parts of perf.data that perf adds around the kernel's records (linux/perf_event.h). */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_FILE_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

struct perf_file_section {
    uint64_t offset, size;
};

enum { PERF_FEATURE_COUNT = 256 };

/* The pipe format has only the first two fields, and sends the rest as records. In a file, each attribute is followed
 * by the section of its ids, and the data by the section of each feature that is set. */
struct perf_file_header {
    uint64_t magic, size;
    uint64_t attribute_size;
    struct perf_file_section attributes, data, unused;
    uint64_t features[PERF_FEATURE_COUNT / 64];
};

enum { PERF_PIPE_HEADER_SIZE = 16 };

enum perf_feature {
    PERF_FEATURE_TRACING_DATA = 1,
    PERF_FEATURE_BUILD_ID = 2,
    PERF_FEATURE_HOST_NAME = 3,
    PERF_FEATURE_OS_RELEASE = 4,
    PERF_FEATURE_ARCHITECTURE = 6,
    PERF_FEATURE_EVENT_DESC = 12,
    PERF_FEATURE_AUXTRACE = 18,
    PERF_FEATURE_SAMPLE_TIME = 21,
    PERF_FEATURE_DIR_FORMAT = 24,
    PERF_FEATURE_COMPRESSED = 27,
    PERF_FEATURE_CLOCK_DATA = 29,
    PERF_FEATURE_SPOOL = 255, /* not perf's: "perf-jvm record" has not finished the recording */
};

/* From kernels that are newer than the oldest header that we build with. */
enum {
    PERF_KERNEL_DEFERRED_CHAIN = 22,     /* Linux 6.19; the last type of record that is known here */
    PERF_KERNEL_SIMD_REGISTERS = 1 << 2, /* in the registers' abi */
    PERF_KERNEL_SAMPLE_FIELDS = 25,      /* how many bits of sample_type are known here */
};

/* In a call chain, a cookie follows it, by which a later record gives the user's frames. */
#define PERF_CONTEXT_DEFERRED ((uint64_t)-640)

enum perf_user_record {
    PERF_USER_ATTRIBUTE = 64,
    PERF_USER_TRACING_DATA = 66, /* its data follows the record */
    PERF_USER_BUILD_ID = 67,
    PERF_USER_FINISHED_ROUND = 68,
    PERF_USER_AUXTRACE_INFO = 70,
    PERF_USER_AUXTRACE = 71, /* its data follows the record */
    PERF_USER_CPU_MAP = 74,
    PERF_USER_TIME_CONVERSION = 79,
    PERF_USER_FEATURE = 80,
    PERF_USER_COMPRESSED = 81,
    PERF_USER_COMPRESSED_2 = 83, /* perf 6.16 and later */
};

enum {
    PERF_MISC_BUILD_ID_SIZE = 1 << 15, /* a build-id record states the id's size */
    PERF_MAX_BUILD_ID_SIZE = 20,
    PERF_MAX_RECORD_SIZE = 0xfff8,
};
