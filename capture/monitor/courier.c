/* A pack is crossed off only once the receiver has accepted it, or has refused it for its content. So one that is under
 * way when we are killed is sent again. The user hears of a state when it begins, and not for each pack. */
#include "capture/monitor/courier.h"

#include <signal.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "capture/monitor/backoff.h"
#include "capture/monitor/signals.h"
#include "capture/send/send.h"

#define LONGEST_FINISH (10 * SECOND)

/* A server's error or a crash may come from the one pack. After this many, the others get their turn. */
enum { TRIES_IN_A_ROW = 3 };

struct waiting_pack {
    char *name;
    bool is_done, may_be_rejected;
    unsigned failures;
    struct backoff aside;
};

static void free_packs(struct courier *courier) {
    vector_for_each (pack, &courier->packs) {
        free(pack->name);
    }
    free(courier->packs.items);
}

void courier_deinit(struct courier *courier) {
    errand_deinit(&courier->errand);
    free_packs(courier);
}

static bool encode(const struct courier *courier, const char *path, struct buffer *request, struct error *error) {
    AUTO(profile) struct profile *pack = profile_create(&(struct profile_options){.input = path}, error);
    return pack && courier->options->encode(pack, request, error);
}

static void send_current(void *argument, struct errand_result *result) {
    const struct courier *courier = argument;
    AUTO_FREE char *path = must_format("%s/%s", courier->archive->folder, courier->packs.items[courier->current].name);
    AUTO(buffer) struct buffer request = {0};
    if (!encode(courier, path, &request, &result->error)) {
        result->outcome = access(path, F_OK) && errno == ENOENT ? COURIER_NOTHING_TO_SEND : SEND_FAILED;
        return;
    }
    if (!request.size) {
        result->outcome = COURIER_NOTHING_TO_SEND;
        return;
    }
    struct send_result sent = send_once(courier->options->endpoint, cursor_over(request.data, request.size));
    *result = (struct errand_result){.outcome = (int)sent.outcome, .number = sent.retry_after};
    if (sent.is_web_page)
        result->outcome = SEND_FAILED;
    if (sent.may_be_for_content)
        result->outcome = COURIER_MAYBE_REJECTED;
    snprintf(result->error.text, sizeof result->error.text, "%s", sent.text);
}

static void take_failure(struct courier *courier, const struct errand_result *result, uint64_t now) {
    struct waiting_pack *pack = &courier->packs.items[courier->current];
    bool is_known = pack->aside.pause || result->outcome == courier->told_outcome;
    if (!is_known) {
        courier->options->notify("warning: %s%s; packs wait in %s until they can be sent",
                                 result->outcome == ERRAND_CRASHED ? "a pack was not sent, as " : "",
                                 result->error.text, courier->archive->folder);
        courier->told_outcome = result->outcome;
    }
    courier->failures++;
    courier->next_try = now + send_backoff(courier->failures, result->number);
    courier->not_before = now + result->number;
    if (result->outcome == SEND_TRY_AGAIN)
        return;
    pack->failures++;
    if (pack->failures >= TRIES_IN_A_ROW) {
        backoff_fail(&pack->aside, now, 0);
        courier->takes_newest = true;
    }
}

static void take_answer(struct courier *courier, const struct error *complaint) {
    if (courier->told_outcome && !*complaint->text)
        courier->options->notify("%s takes packs again", courier->options->endpoint->url.address);
    courier->told_outcome = 0;
    courier->failures = 0;
    courier->takes_newest = false;
    if (*complaint->text && strcmp(complaint->text, courier->said.text) != 0)
        courier->options->notify("warning: in sending %s: %s", courier->packs.items[courier->current].name,
                                 complaint->text);
    courier->said = *complaint;
}

static void take_result(struct courier *courier, const struct errand_result *result, uint64_t now) {
    struct waiting_pack *pack = &courier->packs.items[courier->current];
    int outcome = result->outcome;
    if (outcome == COURIER_MAYBE_REJECTED) {
        /* If the receiver has answered another pack since, it is this one's content. */
        if (pack->may_be_rejected && !courier->failures)
            outcome = SEND_REJECTED;
        pack->may_be_rejected = true;
    }
    bool is_answered = outcome == SEND_ACCEPTED || outcome == SEND_PARTLY_ACCEPTED || outcome == SEND_REJECTED;
    if (!is_answered && outcome != COURIER_NOTHING_TO_SEND) {
        take_failure(courier, result, now);
        return;
    }
    if (is_answered)
        take_answer(courier, &result->error);
    archive_cross_off(courier->archive, pack->name);
    pack->is_done = true;
}

/* Both lists are sorted. A pack that is in both keeps its state. */
static void list_again(struct courier *courier) {
    AUTO(pool) struct pool names = {0};
    archive_list_unsent(courier->archive, &names);
    __typeof__(courier->packs) packs = {0};
    size_t old = 0;
    for (uint32_t i = 0; i < names.entries.count; i++) {
        const char *name = pool_text(&names, i);
        while (old < courier->packs.count && strcmp(courier->packs.items[old].name, name) < 0)
            old++;
        struct waiting_pack pack = {.aside = {.shortest = 60 * SECOND, .longest = 3600 * SECOND}};
        if (old < courier->packs.count && !strcmp(courier->packs.items[old].name, name))
            pack = courier->packs.items[old];
        pack.name = must(strdup(name));
        vector_push(&packs, pack);
    }
    free_packs(courier);
    courier->packs = packs;
}

static bool choose_listed(struct courier *courier, uint64_t now) {
    size_t count = courier->packs.count;
    for (size_t i = 0; i < count; i++) {
        courier->current = courier->takes_newest ? count - 1 - i : i;
        const struct waiting_pack *pack = &courier->packs.items[courier->current];
        if (!pack->is_done && backoff_is_due(&pack->aside, now))
            return true;
    }
    return false;
}

/* The newest pack shows whether the receiver takes any, however many old ones it fails on. */
static bool choose(struct courier *courier, uint64_t now) {
    if (!courier->takes_newest && choose_listed(courier, now))
        return true;
    list_again(courier);
    return choose_listed(courier, now);
}

void courier_step(struct courier *courier, uint64_t now) {
    struct errand_result result;
    if (errand_collect(&courier->errand, false, &result))
        take_result(courier, &result, now);
    if (!courier->options->endpoint || courier->errand.pid || now < courier->next_try || !choose(courier, now))
        return;
    result = (struct errand_result){.outcome = SEND_TRY_AGAIN};
    if (!errand_start(&courier->errand, send_current, courier, SIGKILL, &result.error))
        take_failure(courier, &result, now);
}

void courier_finish(struct courier *courier, int signals) {
    if (!courier->options->endpoint)
        return;
    uint64_t deadline = clock_now() + LONGEST_FINISH;
    courier->next_try = courier->not_before;
    courier_step(courier, clock_now());
    while (courier->errand.pid && clock_now() < deadline) {
        signals_await(signals, deadline);
        courier_step(courier, clock_now());
    }
    errand_deinit(&courier->errand);
    list_again(courier);
    if (courier->packs.count)
        courier->options->notify("packs that have not been sent: %zu; the next monitor with this --dir sends them",
                                 courier->packs.count);
}
