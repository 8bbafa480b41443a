/* A file is known by its first bytes. In a folder, packs are known by their names. */
#include "profile/inputs.h"

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/hash.h"

void inputs_deinit(struct inputs *inputs) {
    pack_files_deinit(&inputs->packs);
    input_deinit(&inputs->recording);
    pool_deinit(&inputs->other_files);
    map_deinit(&inputs->seen);
}

/* A file that is named twice, or also lies in a named folder, counts once. */
static bool is_new(struct inputs *inputs, const char *path) {
    struct stat status;
    if (stat(path, &status))
        return true;
    union map_value *is_seen = must_insert(&inputs->seen, hash_combine(hash_combine(0, status.st_dev), status.st_ino));
    bool was_seen = is_seen->number;
    is_seen->number = true;
    return !was_seen;
}

static int is_named_as_pack(const struct dirent *entry) {
    const char *ending = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && ending && !strcasecmp(ending, PACK_ENDING);
}

static bool add_folder_of_packs(struct inputs *inputs, const char *folder, struct error *error) {
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_named_as_pack, alphasort);
    if (count < 0)
        return error_system(error, "cannot read the folder %s", folder);
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = must_format("%s%s%s", folder, separator, entries[i]->d_name);
        if (is_new(inputs, path))
            vector_push(&inputs->packs, (struct pack_file){.name = must(strdup(path)), .is_in_folder = true});
        free(entries[i]);
    }
    return count || error_set(error,
                              "%s is a folder, but not one that \"perf record --threads\" wrote, and holds no pack "
                              "(*" PACK_ENDING ")",
                              folder);
}

static void add_pack(struct inputs *inputs, const struct input *input) {
    struct pack_file file = {.name = must(strdup(input->name))};
    if (input->is_stream)
        buffer_append(&file.held, input->view.data, input->view.size);
    must_succeed(!file.held.failed);
    vector_push(&inputs->packs, file);
}

static bool add_packed_recording(struct inputs *inputs, struct profile_options options, const char *path,
                                 const struct input *input, struct error *error) {
    options.input = path;
    options.more_input_count = 0;
    struct cursor bytes = cursor_over(input->view.data, input->view.size);
    AUTO(profile)
    struct profile *profile =
        input->is_stream ? profile_create_from_bytes(&options, bytes, error) : profile_create(&options, error);
    if (!profile)
        return false;
    struct pack_file file = {.name = must(strdup(input->name ? input->name : path))};
    profile_pack(profile, &(struct profile_packing){0}, &file.held);
    vector_push(&inputs->packs, file);
    for (size_t i = 0; profile_file(profile, i); i++)
        pool_add_text(&inputs->other_files, profile_file(profile, i));
    return true;
}

/* "perf record --threads" writes a folder too. */
static bool is_folder_of_packs(const char *path) {
    AUTO_FREE char *header = must_format("%s/data", path);
    return input_is_folder(path) && (access(header, F_OK) || input_is_folder(header));
}

static bool add_input(struct inputs *inputs, const struct profile_options *options, const char *path,
                      struct error *error) {
    if (is_folder_of_packs(path))
        return add_folder_of_packs(inputs, path, error);
    if (!is_new(inputs, path))
        return true;
    struct input *input = &inputs->recording;
    input_deinit(input);
    if (!input_is_folder(path) && !input_init(input, path, options->progress, error))
        return false;
    if (pack_is_in(cursor_over(input->view.data, input->view.size)))
        add_pack(inputs, input);
    else if (options->more_input_count)
        return add_packed_recording(inputs, *options, path, input, error);
    return true;
}

bool inputs_init(struct inputs *inputs, const struct profile_options *options, struct error *error) {
    *inputs = (struct inputs){0};
    if (options->needs_recording && options->more_input_count)
        return error_set(error, "%s takes one recording, not several", options->needs_recording);
    for (size_t i = 0; i <= options->more_input_count; i++)
        if (!add_input(inputs, options, i ? options->more_inputs[i - 1] : options->input, error))
            return false;
    if (options->needs_recording && inputs->packs.count)
        return error_set(error, "%s needs the recording itself; %s is a pack, which holds only samples",
                         options->needs_recording, inputs->packs.items[0].name);
    return true;
}
