/* For a while the copy holds the old files and then the new, which read as one. So no time is left without names. */
#include "capture/sharing/renewal.h"

#include "base/clock.h"
#include "format/agent_folder.h"

#define SLACK (UINT64_C(1) << 20) /* keeps the small files of a young JVM from being renewed again and again */
#define YOUTH (600 * SECOND)

bool renewal_update(struct renewal *renewal, struct collection *collection, const char *destination,
                    uint64_t needed_from, struct error *error) {
    uint64_t time = collection_renewal_time(collection);
    if (time && time <= needed_from && collection_has_earlier_files(collection))
        collection_forget_earlier_files(collection);
    if (!collection_update(collection, destination, error))
        return false;
    time = collection_renewal_time(collection);
    if (!renewal->least_size || (time && time != renewal->last_time))
        *renewal = (struct renewal){collection_size(collection), clock_now(), time};
    return true;
}

uint64_t renewal_due_size(const struct renewal *renewal, uint64_t now) {
    uint64_t growth = now < renewal->least_time + YOUTH ? 4 : 2;
    return growth * renewal->least_size + SLACK;
}

/* A request that has not been answered yet is the same file. */
void renewal_ask_if_due(const struct renewal *renewal, const struct lodging *lodging,
                        const struct collection *collection) {
    struct error ignored; /* it is asked again */
    if (!collection_has_earlier_files(collection) &&
        collection_size(collection) > renewal_due_size(renewal, clock_now()))
        lodging_set_mark(lodging, AGENT_FOLDER_RENEW, &ignored);
}
