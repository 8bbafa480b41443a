/* For a while the copy holds the old files and then the new, which read as one. So no time is left without names. */
#include "capture/sharing/renewal.h"

#include "base/clock.h"
#include "format/agent_folder.h"

#define SLACK (UINT64_C(1) << 20) /* keeps the small files of a young JVM from being renewed again and again */
#define YOUTH (600 * SECOND)

bool renewal_update(struct renewal *renewal, const struct lodging *lodging, struct collection *collection,
                    const char *destination, uint64_t needed_from, struct error *error) {
    if (renewal->end_time && renewal->end_time <= needed_from) {
        collection_forget_earlier_files(collection);
        renewal->end_time = 0;
    }
    bool is_answered = !lodging_has_mark(lodging, AGENT_FOLDER_RENEW);
    enum collection_news news = collection_follow(collection, destination, error);
    if (news == COLLECTION_FAILED)
        return false;
    if (news == COLLECTION_RENEWED) {
        renewal->is_under_way = true;
        if (!collection_update(collection, destination, error))
            return false;
    }
    if (is_answered)
        renewal->is_asked = false;
    bool has_ended = renewal->is_under_way && is_answered;
    if (has_ended || !renewal->least_size) {
        renewal->least_size = collection_size(collection);
        renewal->least_time = clock_now();
    }
    if (has_ended) {
        renewal->is_under_way = false;
        renewal->end_time = clock_kernel_now();
    }
    return true;
}

uint64_t renewal_due_size(const struct renewal *renewal, uint64_t now) {
    uint64_t growth = now < renewal->least_time + YOUTH ? 4 : 2;
    return growth * renewal->least_size + SLACK;
}

/* Not before the last answer has been followed: files that came and went unseen would leave dead code its name. */
void renewal_ask_if_due(struct renewal *renewal, const struct lodging *lodging, const struct collection *collection) {
    bool is_busy = renewal->is_asked || renewal->is_under_way || renewal->end_time;
    struct error ignored; /* it is asked again */
    if (!is_busy && collection_size(collection) > renewal_due_size(renewal, clock_now()))
        renewal->is_asked = lodging_set_mark(lodging, AGENT_FOLDER_RENEW, &ignored);
}
