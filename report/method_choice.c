/* Each name gets a grade for how well it matches, and only those with the best grade compete. */
#include "report/method_choice.h"

#include <ctype.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/memory.h"

enum { MOST_LISTED = 8, MOST_NEAREST = 5, LONGEST_COMPARED = 200 };

enum grade { GRADE_NONE, GRADE_OTHER_CASE, GRADE_AFTER_DOLLAR, GRADE_TAIL, GRADE_WHOLE };

struct candidate {
    struct method_choice choice;
    const char *text;
    enum grade grade;
    size_t distance; /* from what was wanted, once that is needed */
};

struct search {
    char *name;       /* as it was wanted, made plain */
    char *parameters; /* from the parenthesis on, or NULL */
    struct map seen;
    VECTOR(struct candidate) candidates;
};

static void search_deinit(struct search *search) {
    free(search->name);
    free(search->parameters);
    map_deinit(&search->seen);
    free(search->candidates.items);
}

/* People paste from folded stacks, stack traces, Javadoc and the JVM's own spelling. */
static void make_plain(struct search *search, const char *wanted) {
    wanted += strspn(wanted, " \t");
    if (!strncmp(wanted, "at ", 3))
        wanted += 3;
    char *name = must(strdup(wanted));
    size_t length = strlen(name);
    while (length && isspace((unsigned char)name[length - 1]))
        length--;
    if (length > 4 && !strncmp(name + length - 4, "_[", 2) && name[length - 1] == ']')
        length -= 4;
    name[length] = 0;
    char *parenthesis = *name == '[' ? NULL : strchr(name, '(');
    bool is_place =
        parenthesis && (strchr(parenthesis, ':') || strstr(parenthesis, " Method)") || strstr(parenthesis, " Source)"));
    if (parenthesis && !is_place)
        search->parameters = must(strdup(parenthesis));
    if (parenthesis)
        *parenthesis = 0;
    search->name = name;
}

/* The length of a separator that ends here, or 0. All of them count as one. */
static size_t separator_before(const char *start, const char *end) {
    if (end - start >= 2 && end[-1] == ':' && end[-2] == ':')
        return 2;
    return end > start && strchr("./#", end[-1]);
}

static enum grade grade_name(const char *name, const char *wanted) {
    const char *at = name + strlen(name), *wanted_at = wanted + strlen(wanted);
    bool has_other_case = false;
    while (wanted_at > wanted) {
        size_t own = separator_before(name, at), given = separator_before(wanted, wanted_at);
        if (at == name)
            return GRADE_NONE;
        if (given && !own && at[-1] == '$')
            own = 1;
        if (own && given) {
            at -= own;
            wanted_at -= given;
            continue;
        }
        at--;
        wanted_at--;
        if (tolower((unsigned char)*at) != tolower((unsigned char)*wanted_at))
            return GRADE_NONE;
        has_other_case |= *at != *wanted_at;
    }
    bool is_after_dollar = at > name && at[-1] == '$';
    if (at > name && !is_after_dollar && !separator_before(name, at) && *at != '.')
        return GRADE_NONE;
    if (has_other_case)
        return GRADE_OTHER_CASE;
    if (is_after_dollar)
        return GRADE_AFTER_DOLLAR;
    return at == name ? GRADE_WHOLE : GRADE_TAIL;
}

/* The caller frees it. */
static char *take_parameter(const char **list) {
    *list += strspn(*list, "(, ");
    size_t length = strcspn(*list, ",)");
    char *type = must(strndup(*list, length));
    *list += length;
    while (length && type[length - 1] == ' ')
        length--;
    type[length] = 0;
    return type;
}

static bool have_same_parameters(const char *own, const char *wanted) {
    for (;;) {
        AUTO_FREE char *own_type = take_parameter(&own);
        AUTO_FREE char *wanted_type = take_parameter(&wanted);
        if (!*own_type || !*wanted_type)
            return !*own_type && !*wanted_type;
        if (grade_name(own_type, wanted_type) == GRADE_NONE)
            return false;
    }
}

static void add_candidate(struct search *search, const struct profile *profile, const struct frame *frame) {
    struct method_choice choice = {frame->name, search->parameters ? frame->full_name : 0};
    union map_value *seen = must_insert(&search->seen, method_choice_name(&choice));
    if (seen->number)
        return;
    seen->number = 1;
    const char *name = profile_text(profile, frame->name);
    struct candidate candidate = {choice, profile_text(profile, method_choice_name(&choice)), GRADE_NONE, 0};
    const char *parameters = frame->full_name == frame->name ? NULL : strrchr(candidate.text, '(');
    if (!search->parameters || have_same_parameters(parameters ? parameters : "()", search->parameters))
        candidate.grade = grade_name(name, search->name);
    vector_push(&search->candidates, candidate);
}

/* The fewest edits that make the wanted text any part of the other. */
static size_t distance_within(const char *text, const char *wanted) {
    size_t length = strnlen(wanted, LONGEST_COMPARED);
    size_t costs[LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= length; i++)
        costs[i] = i;
    size_t least = length;
    for (; *text; text++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)*text) != tolower((unsigned char)wanted[i - 1]));
            size_t skipped = (costs[i] < costs[i - 1] ? costs[i] : costs[i - 1]) + 1;
            diagonal = costs[i];
            costs[i] = replaced < skipped ? replaced : skipped;
        }
        if (costs[length] < least)
            least = costs[length];
    }
    return least;
}

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    if (a->grade != b->grade)
        return COMPARE(b->grade, a->grade);
    if (a->distance != b->distance)
        return COMPARE(a->distance, b->distance);
    size_t a_length = strlen(a->text), b_length = strlen(b->text);
    return a_length != b_length ? COMPARE(a_length, b_length) : strcmp(a->text, b->text);
}

static void append_list(struct buffer *out, const struct search *search, size_t count, size_t most) {
    enum { LONGEST_LIST = 700 }; /* an error's text has its limit */
    size_t i = 0;
    for (; i < count && i < most && out->size < LONGEST_LIST; i++)
        buffer_printf(out, "%s%s", i ? "; " : "", search->candidates.items[i].text);
    if (i < count)
        buffer_printf(out, "; and %zu more", count - i);
}

static bool fail_with_nearest(struct search *search, const char *wanted, struct error *error) {
    vector_for_each (candidate, &search->candidates) {
        candidate->distance = distance_within(candidate->text, search->name);
    }
    vector_sort(&search->candidates, compare_candidates);
    AUTO(buffer) struct buffer list = {0};
    size_t count = search->candidates.count < MOST_NEAREST ? search->candidates.count : MOST_NEAREST;
    append_list(&list, search, count, count);
    error_format(error, 0, "no chosen sample has a method \"%.200s\"%s%s", wanted, count ? "; the nearest are: " : "",
                 buffer_text(&list));
    error->system_code = ENOENT;
    return false;
}

bool method_choice_make(const struct profile *profile, const struct frame *frames, size_t count, const char *wanted,
                        struct method_choice *choice, struct error *error) {
    AUTO(search) struct search search = {0};
    make_plain(&search, wanted);
    if (!*search.name)
        return error_set(error, "name a method, such as HashMap.get");
    for (size_t i = 0; i < count; i++)
        add_candidate(&search, profile, &frames[i]);
    vector_sort(&search.candidates, compare_candidates);
    const struct candidate *best = search.candidates.items;
    if (!best || best->grade == GRADE_NONE)
        return fail_with_nearest(&search, wanted, error);
    size_t rivals = 1;
    while (rivals < search.candidates.count && best[rivals].grade == best->grade)
        rivals++;
    *choice = best->choice;
    if (rivals == 1)
        return true;
    AUTO(buffer) struct buffer list = {0};
    append_list(&list, &search, rivals, MOST_LISTED);
    return error_set(error, "\"%.100s\" is any of %zu methods; give more of its name: %s", wanted, rivals,
                     buffer_text(&list));
}
