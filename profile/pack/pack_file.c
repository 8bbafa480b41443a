/* A file is mapped only while it is read, so that a folder may hold any number. */
#include "profile/pack/pack_file.h"

void pack_file_deinit(struct pack_file *file) {
    free(file->name);
    buffer_deinit(&file->held);
    free(file->events.items);
    free(file->processes.items);
}

void pack_files_deinit(struct pack_files *files) {
    vector_for_each (file, files) {
        pack_file_deinit(file);
    }
    free(files->items);
}

bool pack_file_open(const struct pack_file *file, struct file_view *view, struct pack_header *header,
                    struct cursor *blocks, struct error *error) {
    if (!file->held.size && !file_view_init(view, file->name, error))
        return false;
    *blocks = file->held.size ? cursor_over(file->held.data, file->held.size) : cursor_over(view->data, view->size);
    return pack_read_header(blocks, file->name, header, error);
}
