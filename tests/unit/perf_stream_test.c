/* Compressed records, as each version of perf writes them. */
#include "format/perf_stream.h"
#include "tests/unit/support.h"

enum { HEADER = 16, LARGEST_PAYLOAD = 65519, RECORD_SIZE = 1008 };

enum style {
    SIZES_PER_PUSH,   /* perf 6.16: only the first header of a push gets its sizes, and they are those of the push */
    SIZES_PER_RECORD, /* once that was mended */
    NO_DATA_SIZE,     /* perf 6.16 with --aio */
};

/* Numbered records, which do not shrink when they are compressed. */
static void put_noise(struct buffer *out, uint64_t *seed, uint64_t count) {
    for (uint64_t number = 0; number < count; number++) {
        BUFFER_APPEND(out, struct perf_event_header, {PERF_RECORD_SAMPLE, 0, RECORD_SIZE});
        BUFFER_APPEND(out, uint64_t, number);
        for (size_t i = HEADER; i < RECORD_SIZE; i++)
            buffer_append_byte(out, (uint8_t)random_below(seed, 256));
    }
}

/* perf adds no padding where the size has wrapped. */
static void state_sizes(struct buffer *out, size_t start) {
    uint64_t size = out->size - start, padded = (size + 7) & ~7ULL;
    buffer_patch(out, start + offsetof(struct perf_event_header, size), &(uint16_t){(uint16_t)padded}, 2);
    buffer_patch(out, start + sizeof(struct perf_event_header), &(uint64_t){size - HEADER}, 8);
    if (padded <= UINT16_MAX)
        buffer_append(out, &(uint64_t){0}, padded - size);
}

static void put_push(struct buffer *out, enum style style, struct cursor packed) {
    size_t first = out->size;
    do {
        size_t start = out->size, largest = style == SIZES_PER_RECORD ? LARGEST_PAYLOAD - 8 : LARGEST_PAYLOAD;
        size_t size = cursor_left(&packed) < largest ? cursor_left(&packed) : largest;
        BUFFER_APPEND(out, struct perf_event_header, {PERF_USER_COMPRESSED_2, 0, (uint16_t)(HEADER + size)});
        BUFFER_APPEND(out, uint64_t, 0);
        buffer_append(out, cursor_take(&packed, size), size);
        if (style == SIZES_PER_RECORD)
            state_sizes(out, start);
    } while (cursor_left(&packed));
    if (style == SIZES_PER_PUSH)
        state_sizes(out, first);
}

/* Two pushes, the first of this size, each followed by the end of a round. */
static struct buffer make_file(const struct buffer *records, enum style style, size_t first_size) {
    size_t capacity = ZSTD_compressBound(records->size);
    AUTO_FREE uint8_t *bytes = malloc(capacity);
    struct cursor packed = cursor_over(bytes, ZSTD_compress(bytes, capacity, records->data, records->size, 1));
    assert_true(cursor_left(&packed) > first_size);
    struct buffer file = {0};
    put_push(&file, style, cursor_split(&packed, first_size));
    BUFFER_APPEND(&file, struct perf_event_header, {PERF_USER_FINISHED_ROUND, 0, 8});
    put_push(&file, style, packed);
    BUFFER_APPEND(&file, struct perf_event_header, {PERF_USER_FINISHED_ROUND, 0, 8});
    return file;
}

static enum record_status read_samples(struct cursor file, struct buffer *samples, size_t *rounds) {
    AUTO(perf_stream) struct perf_stream stream;
    perf_stream_init(&stream, "test", file.at, file);
    struct perf_record record;
    struct error error;
    enum record_status status;
    while ((status = perf_stream_next(&stream, &record, &error)) == RECORD_FOUND) {
        if (record.header.type == PERF_USER_FINISHED_ROUND) {
            ++*rounds;
            continue;
        }
        buffer_append(samples, &record.header, sizeof record.header);
        buffer_append(samples, record.body.at, cursor_left(&record.body));
    }
    return status;
}

static void check_style(enum style style) {
    static const size_t sizes[] = {1, 1001, 65512, 65513, 65519, 65520, 68246, 2 * 65519, 2 * 65519 + 1, 200000};
    AUTO(buffer) struct buffer records = {0};
    put_noise(&records, &(uint64_t){1}, 250);
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        AUTO(buffer) struct buffer file = make_file(&records, style, sizes[i]), samples = {0};
        size_t rounds = 0;
        assert_int_equal(read_samples(cursor_over(file.data, file.size), &samples, &rounds), RECORD_END);
        assert_int_equal(rounds, 2);
        assert_int_equal(samples.size, records.size);
        assert_memory_equal(samples.data, records.data, records.size);
    }
}

TEST(a_push_whose_size_has_wrapped_is_read_whole) {
    check_style(SIZES_PER_PUSH);
}

TEST(records_that_each_state_their_sizes_are_read_whole) {
    check_style(SIZES_PER_RECORD);
}

TEST(records_that_state_no_data_size_are_read_whole) {
    check_style(NO_DATA_SIZE);
}

TEST(a_file_that_ends_inside_a_large_push_is_cut_and_gives_what_is_whole) {
    AUTO(buffer) struct buffer records = {0};
    put_noise(&records, &(uint64_t){1}, 250);
    AUTO(buffer) struct buffer file = make_file(&records, SIZES_PER_PUSH, 240000), samples = {0};
    size_t rounds = 0;
    assert_int_equal(read_samples(cursor_over(file.data, 60000), &samples, &rounds), RECORD_CUT);
    assert_int_equal(samples.size, 0);
    assert_int_equal(read_samples(cursor_over(file.data, 230000), &samples, &rounds), RECORD_CUT);
    assert_true(samples.size >= 100 * RECORD_SIZE);
    assert_memory_equal(samples.data, records.data, samples.size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_push_whose_size_has_wrapped_is_read_whole),
        cmocka_unit_test(records_that_each_state_their_sizes_are_read_whole),
        cmocka_unit_test(records_that_state_no_data_size_are_read_whole),
        cmocka_unit_test(a_file_that_ends_inside_a_large_push_is_cut_and_gives_what_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
