/* The chains keep their real addresses, so the result is what perf would have recorded with frame pointers
 * everywhere, and "perf inject --jit" works on it. */
#include "capture/finish/finish.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/folder_tree.h"
#include "base/output.h"
#include "capture/finish/own_dumps.h"
#include "capture/finish/sampled_names.h"
#include "capture/finish/stand_ins.h"
#include "capture/perf/destination.h"
#include "format/elf_writer.h"
#include "format/perf_writer.h"
#include "profile/source/perf_scan.h"

struct finisher {
    struct perf_source *source;
    const struct gate *gate;
    const struct buffer *facts;
    char *folder, *names_folder, *image; /* absolute: FILE.jvm, the new folder in it, and the stand-ins' ELF file */
    struct perf_writer writer;
    struct stand_ins stand_ins;
    struct sampled_names names;
    VECTOR(uint64_t) addresses; /* by place: what stands for it in a chain, or 0 until it is seen */
    VECTOR(uint64_t) chain;
    struct pool announced; /* what has been written once, and must not be again */
    struct period sampled;
};

static void finisher_deinit(struct finisher *finisher) {
    free(finisher->folder);
    free(finisher->names_folder);
    free(finisher->image);
    stand_ins_deinit(&finisher->stand_ins);
    sampled_names_deinit(&finisher->names);
    free(finisher->addresses.items);
    free(finisher->chain.items);
    pool_deinit(&finisher->announced);
}

static bool make_folders(struct finisher *finisher, struct error *error) {
    const char *folder = finisher->source->own_folder;
    if (!file_make_folders(folder, error))
        return false;
    finisher->folder = realpath(folder, NULL);
    if (!finisher->folder)
        return error_system(error, "cannot use %s", folder);
    AUTO_FREE char *pattern = must_format("%s/" NAMES_FOLDER_PREFIX "XXXXXX", finisher->folder);
    if (!mkdtemp(pattern))
        return error_system(error, "cannot create a folder in %s", folder);
    finisher->names_folder = must(strdup(pattern));
    finisher->image = must_format("%s/" NAMES_IMAGE, pattern);
    return true;
}

/* An interpreted method has a file, and the interpreter itself has none. */
static bool needs_stand_in(const struct location *location) {
    return location_is_generated(location, FRAME_INTERPRETED) && location->place.frames.items[0].file;
}

static uint64_t mark_address(const struct perf_source *source, const struct traced_sample *sample,
                             const struct location *mark) {
    if (mark == source->virtual_thread)
        return stand_in_address(STAND_IN_VIRTUAL_THREAD, 0);
    if (mark == source->guest)
        return stand_in_address(STAND_IN_GUEST, 0);
    if (mark == source->missing_caller)
        return stand_in_address(STAND_IN_MISSING_CALLER, 0);
    return stand_in_address(STAND_IN_TRUNCATED + sample->cut, 0);
}

/* Also notes the location's name, when it is first seen. */
static uint64_t chain_address(struct finisher *finisher, const struct traced_sample *sample, size_t index) {
    const struct location *location = sample->stack.items[index];
    if (location->kind == LOCATION_MARK)
        return mark_address(finisher->source, sample, location);
    uint64_t *known = vector_at(&finisher->addresses, location->place.number);
    if (!*known) {
        sampled_names_add(&finisher->names, sample->process, location);
        *known = location->address;
        if (needs_stand_in(location))
            *known = stand_ins_address(&finisher->stand_ins, location->place.frames.items);
    }
    /* Readers look just before a caller's address, but a caller that was interrupted is at its very address. */
    bool is_interrupted = index > sample->kernel_depth && location->kind == LOCATION_NATIVE && !location->is_return;
    return *known + is_interrupted;
}

static void write_sample(struct finisher *finisher, const struct perf_record *record,
                         const struct traced_sample *sample) {
    const struct perf_sample *raw = &sample->raw;
    finisher->chain.count = 0;
    for (size_t i = 0; i < sample->stack.count; i++) {
        if (!i || i == sample->kernel_depth)
            vector_push(&finisher->chain, i < sample->kernel_depth ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
        vector_push(&finisher->chain, chain_address(finisher, sample, i));
    }
    struct buffer *out = perf_writer_next(&finisher->writer);
    /* Where frame pointers fail is told by the libraries, which a later reader may not have. */
    if (perf_event_loses_user_state(raw->event) || sample->cut != CUT_NONE)
        perf_encode_with_chain(out, record, raw, raw->ip, finisher->chain.items, finisher->chain.count);
    else
        perf_encode_copy(out, record);
    if (raw->time < finisher->sampled.from)
        finisher->sampled.from = raw->time;
    if (raw->time > finisher->sampled.until)
        finisher->sampled.until = raw->time;
}

/* True the first time that it is asked about this process and text. */
static bool is_news(struct finisher *finisher, uint32_t pid, const char *text) {
    AUTO_FREE char *key = must_format("%u %s", pid, text);
    size_t known = finisher->announced.entries.count;
    return pool_add_text(&finisher->announced, key) == known;
}

static void write_mapping(struct finisher *finisher, const struct perf_mapping *mapping, uint64_t time) {
    perf_encode_mapping(perf_writer_next(&finisher->writer), finisher->source->file.events.items, mapping, time);
}

/* Every program gets the stand-ins when it starts or is found running. A fork inherits them. */
static void write_name(struct finisher *finisher, const struct perf_record *record) {
    perf_writer_copy(&finisher->writer, record);
    struct perf_task task;
    if (!perf_decode_task(record, &task))
        return;
    uint64_t time = perf_record_time(&finisher->source->file, record);
    bool starts = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    if (!starts && (time || !is_news(finisher, task.pid, "")))
        return;
    struct perf_mapping mapping = {.pid = task.pid,
                                   .start = STAND_INS_START,
                                   .size = STAND_INS_SIZE,
                                   .file_offset = ELF_WRITER_TEXT_START,
                                   .path = finisher->image};
    write_mapping(finisher, &mapping, time ? time + 1 : 0);
}

/* "perf inject --jit" would read a dump again for each marker. */
static void write_marker(struct finisher *finisher, const struct perf_record *record, struct perf_mapping marker) {
    if (!is_news(finisher, marker.pid, marker.path))
        return;
    AUTO_FREE char *path = own_dumps_marker(finisher->folder, marker.pid, marker.path);
    if (!path) {
        perf_writer_copy(&finisher->writer, record);
        return;
    }
    marker.path = path;
    write_mapping(finisher, &marker, perf_record_time(&finisher->source->file, record));
}

static void write_other(struct finisher *finisher, const struct perf_record *record) {
    struct perf_mapping mapping;
    bool is_mapping = perf_is_mapping(record->header.type) && perf_decode_mapping(record, &mapping);
    if (is_mapping && processes_is_marker(mapping.path))
        write_marker(finisher, record, mapping);
    else if (record->header.type == PERF_RECORD_COMM)
        write_name(finisher, record);
    else
        perf_writer_copy(&finisher->writer, record);
}

static void write_records(struct finisher *finisher) {
    AUTO(perf_scan) struct perf_scan scan;
    perf_scan_init(&scan, finisher->source, "finishing");
    while (perf_scan_next(&scan)) {
        if (!scan.is_sample) {
            write_other(finisher, &scan.record);
        } else if (gate_was_open(finisher->gate, scan.sample.raw.time)) {
            perf_scan_resolve(&scan);
            write_sample(finisher, &scan.record, &scan.sample);
        }
    }
}

/* With these, stock perf takes no other file for one that was sampled. */
static void append_build_ids(const struct resolver *resolver, struct buffer *out) {
    struct build_id kernel = kernel_running_build_id();
    if (kernel.size)
        perf_encode_build_id(out, KERNEL_IMAGE_NAME, &kernel, true);
    vector_for_each (image, &resolver->images.list) {
        if ((*image)->file.build_id.size)
            perf_encode_build_id(out, (*image)->path, &(*image)->file.build_id, false);
    }
    must_succeed(!out->failed);
}

static void write_recording(struct finisher *finisher, FILE *out) {
    struct perf_writer *writer = &finisher->writer;
    perf_writer_init(writer, out, false, &finisher->source->file);
    write_records(finisher);
    AUTO(buffer) struct buffer build_ids = {0};
    append_build_ids(&finisher->source->resolver, &build_ids);
    perf_writer_set_feature(writer, PERF_FEATURE_BUILD_ID, cursor_over(build_ids.data, build_ids.size));
    if (finisher->sampled.until)
        perf_writer_set_feature(writer, PERF_FEATURE_SAMPLE_TIME,
                                cursor_over(&finisher->sampled, sizeof finisher->sampled));
    perf_writer_finish(writer);
}

static bool write_names(struct finisher *finisher, struct error *error) {
    AUTO(buffer) struct buffer names = {0};
    names_append_header(&names);
    buffer_append(&names, finisher->facts->data, finisher->facts->size);
    stand_ins_append_names(&finisher->stand_ins, &names);
    sampled_names_append(&finisher->names, finisher->source->resolver.store, &names);
    must_succeed(!names.failed);
    AUTO_FREE char *path = must_format("%s/" NAMES_FILE, finisher->names_folder);
    if (!output_save(path, names.data, names.size, error))
        return false;
    return stand_ins_write_image(&finisher->stand_ins, finisher->image, error);
}

/* The names and dumps in the folder are part of the result. */
static bool replace_input(const char *path, const char *finished, const char *folder, struct error *error) {
    if (!folder_tree_sync(folder, error) || !folder_tree_sync_one(finished, error)) {
        unlink(finished);
        return false;
    }
    if (!destination_replace(path, finished, error))
        return false;
    folder_tree_sync_parent(path, &(struct error){0}); /* failing that, a crash brings back the input */
    return true;
}

/* The result goes beside the input, which may be a folder, and takes its place last of all. */
static bool write_all(struct finisher *finisher, const char *path, struct error *error) {
    vector_for_each (process, &finisher->source->resolver.processes.list) {
        if (!own_dumps_gather(*process, finisher->folder, error))
            return false;
    }
    AUTO_FREE char *finished = must_format("%s.finished", path);
    AUTO(output) struct output output;
    if (!output_init(&output, finished, error))
        return false;
    fchmod(fileno(output.stream), 0600); /* as private as perf makes its own */
    write_recording(finisher, output.stream);
    if (!write_names(finisher, error) || !output_commit(&output, error))
        return false;
    return replace_input(path, finished, finisher->folder, error);
}

bool finish_recording(const struct profile_options *options, const struct gate *gate, const struct buffer *facts,
                      struct error *error) {
    AUTO(profile) struct profile *profile = profile_create(options, error);
    if (!profile)
        return false;
    struct perf_source *source = perf_source_of(profile);
    AUTO(finisher)
    struct finisher finisher = {.source = source,
                                .gate = gate,
                                .facts = facts,
                                .stand_ins.store = source->resolver.store,
                                .sampled.from = UINT64_MAX};
    if (!make_folders(&finisher, error))
        return false;
    if (write_all(&finisher, options->input, error))
        return true;
    destination_remove(finisher.names_folder);
    return false;
}
