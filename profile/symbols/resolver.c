/* Sets up the resolver's parts, and hands each of the kernel's records to the part that it concerns. */
#include "profile/symbols/resolver.h"

#include "base/cleanup.h"
#include "format/main_name.h"

void resolver_init(struct resolver *resolver, struct store *store, const struct resolver_options *options) {
    *resolver = (struct resolver){
        .store = store,
        .jit_dir = options->jit_dir,
        .images = {.store = store,
                   .symfs = options->symfs,
                   .own_folder = options->own_folder,
                   .mapped_files = options->mapped_files},
        .processes = {.store = store},
        .threads = {.store = store},
        .locations = {.store = store,
                      .saved = &resolver->saved,
                      .images = &resolver->images,
                      .kernel = &resolver->kernel,
                      .skips_symbols = options->skips_symbols},
    };
    images_add_build_ids(&resolver->images, options->build_ids);
    struct build_id kernel_id = images_build_id(&resolver->images, KERNEL_IMAGE_NAME);
    kernel_init(&resolver->kernel, store, options->kallsyms, kernel_id, options->kernel_release);
    resolver->kernel.image = options->kernel_image;
    resolver->images.is_same_kernel = resolver->kernel.is_running;
}

void resolver_deinit(struct resolver *resolver) {
    locations_deinit(&resolver->locations);
    threads_deinit(&resolver->threads);
    processes_deinit(&resolver->processes);
    kernel_deinit(&resolver->kernel);
    images_deinit(&resolver->images);
    saved_names_deinit(&resolver->saved);
}

bool resolver_takes(uint32_t record_type) {
    return perf_is_mapping(record_type) || record_type == PERF_RECORD_COMM || record_type == PERF_RECORD_FORK;
}

static void apply_mapping(struct resolver *resolver, const struct perf_record *record, uint64_t time) {
    struct perf_mapping mapping;
    if (!perf_decode_mapping(record, &mapping))
        return;
    if (mapping.is_in_kernel)
        kernel_add_mapping(&resolver->kernel, &mapping);
    else if (mapping.start != STAND_INS_START)
        processes_map(&resolver->processes, &resolver->images, &mapping, time);
    else if (!resolver->saved.path)
        saved_names_load(&resolver->saved, resolver->store, mapping.path,
                         (const char *[]){resolver->jit_dir, resolver->images.own_folder});
}

static void apply_task(struct resolver *resolver, const struct perf_record *record, uint64_t time) {
    struct perf_task task;
    if (!perf_decode_task(record, &task))
        return;
    if (record->header.type == PERF_RECORD_FORK) {
        threads_fork(&resolver->threads, task.tid, task.parent_tid, time);
        processes_fork(&resolver->processes, task.pid, task.parent_pid, time);
        return;
    }
    threads_rename(&resolver->threads, task.tid, time, task.name);
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        processes_exec(&resolver->processes, task.pid, time);
}

void resolver_apply(struct resolver *resolver, const struct perf_record *record, uint64_t time) {
    if (perf_is_mapping(record->header.type))
        apply_mapping(resolver, record, time);
    else
        apply_task(resolver, record, time);
}

static uint32_t find_main_name(const struct process *process) {
    vector_for_each (dump, &process->dumps) {
        if ((*dump)->main_name)
            return (*dump)->main_name;
    }
    return 0;
}

struct sample_process resolver_describe_process(struct resolver *resolver, struct process *process, uint64_t time) {
    uint32_t name = threads_name_at(&resolver->threads, process->pid, time)->kernel_name;
    if (name == process->described.name)
        return process->described;
    struct store *store = resolver->store;
    uint32_t main_name = find_main_name(process);
    const char *shown = main_name ? main_name_short(store_text(store, main_name)) : store_text(store, name);
    AUTO_FREE char *title = must_format("%s (%d)", shown, (int)process->pid);
    process->described = (struct sample_process){.id = process->pid,
                                                 .name = name,
                                                 .number = process->number,
                                                 .title = store_string(store, title),
                                                 .program = store_string(store, shown),
                                                 .main_name = main_name,
                                                 .is_jvm = process->is_jvm || main_name};
    return process->described;
}
