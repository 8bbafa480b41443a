/* Commas part the items. Blanks part ids too, but not names, which may hold them. */
#include "report/process_choice.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "format/main_name.h"

static bool add_ids(struct process_choice *choice, const char *item) {
    for (const char *at = item; *at; at += strspn(at, TEXT_BLANKS)) {
        char *end;
        unsigned long id = strtoul(at, &end, 10);
        if (!isdigit((unsigned char)*at) || id > INT32_MAX)
            return false;
        must_insert(&choice->ids, id)->number = 1;
        at = end;
    }
    return true;
}

static bool fits(const struct profile *profile, const struct sample_process *jvm, const char *glob) {
    if (!strcmp(glob, profile_text(profile, jvm->title)))
        return true;
    return main_name_matches(glob, profile_text(profile, jvm->main_name ? jvm->main_name : jvm->name));
}

static void append_titles(struct buffer *out, const struct profile *profile, const char *glob) {
    enum { ROOM = 600 }; /* of an error's text */
    const struct profile_outline *outline = profile_outline(profile);
    size_t left_out = 0;
    for (size_t i = 0; i < outline->jvm_count; i++) {
        if (!fits(profile, &outline->jvms[i], glob))
            continue;
        if (out->size < ROOM)
            buffer_printf(out, "%s%s", out->size ? ", " : "", profile_text(profile, outline->jvms[i].title));
        else
            left_out++;
    }
    if (left_out)
        buffer_printf(out, " and %zu more", left_out);
}

static bool add_jvm(struct process_choice *choice, const char *glob, const struct profile *profile,
                    struct error *error) {
    const struct profile_outline *outline = profile_outline(profile);
    size_t count = 0;
    for (size_t i = 0; i < outline->jvm_count; i++) {
        if (!fits(profile, &outline->jvms[i], glob))
            continue;
        must_insert(&choice->numbers, outline->jvms[i].number)->number = 1;
        count++;
    }
    if (count == 1)
        return true;
    AUTO(buffer) struct buffer titles = {0};
    append_titles(&titles, profile, count ? glob : "*");
    if (count)
        return error_set(error, "\"%.100s\" fits %zu JVMs in %s; choose by pid among %s", glob, count, outline->name,
                         buffer_text(&titles));
    return error_set(error, "no JVM in %s has the main class or jar \"%.100s\"; it has %s", outline->name, glob,
                     titles.size ? buffer_text(&titles) : "no JVM");
}

static bool refuse(const char *text, struct error *error) {
    return error_set(error, "--pid takes process ids, or JVMs' main classes or jars, joined with commas, not \"%s\"",
                     text);
}

bool process_choice_init(struct process_choice *choice, const char *text, const struct profile *profile,
                         struct error *error) {
    *choice = (struct process_choice){0};
    if (!text[strspn(text, "," TEXT_BLANKS)])
        return refuse(text, error);
    AUTO_FREE char *items = must(strdup(text));
    for (char *rest = items; rest;) {
        const char *item = text_trim(strsep(&rest, ","));
        if (!main_name_is_plausible(item)) {
            if (!add_ids(choice, item))
                return refuse(text, error);
        } else if (profile && !add_jvm(choice, item, profile, error)) {
            return false;
        }
    }
    return true;
}

void process_choice_deinit(struct process_choice *choice) {
    map_deinit(&choice->ids);
    map_deinit(&choice->numbers);
}

bool process_choice_holds(const struct process_choice *choice, const struct sample_process *process) {
    if (!choice->ids.count && !choice->numbers.count)
        return true;
    return map_get(&choice->ids, process->id).number || map_get(&choice->numbers, process->number).number;
}
