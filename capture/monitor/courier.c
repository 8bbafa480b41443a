/* A pack is crossed off once the receiver has answered for good, so one that is under way when we are killed is sent
 * again. The user hears of a state when it begins, and not for each pack. */
#include "capture/monitor/courier.h"

#include <signal.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/monitor/signals.h"
#include "capture/send/send.h"

#define LONGEST_FINISH (10 * SECOND)

enum { NOTHING_TO_SEND = SEND_TRY_AGAIN + 1 }; /* an outcome: the pack has been deleted, or has no samples */

void courier_deinit(struct courier *courier) {
    errand_deinit(&courier->errand);
    pool_deinit(&courier->names);
}

static const char *next_name(const struct courier *courier) {
    return pool_text(&courier->names, courier->next);
}

static bool encode(const struct courier *courier, const char *path, struct buffer *request, struct error *error) {
    AUTO(profile) struct profile *pack = profile_create(&(struct profile_options){.input = path}, error);
    return pack && courier->options->encode(pack, request, error);
}

static void send_next(void *argument, struct errand_result *result) {
    const struct courier *courier = argument;
    AUTO_FREE char *path = must_format("%s/%s", courier->archive->folder, next_name(courier));
    AUTO(buffer) struct buffer request = {0};
    result->outcome = NOTHING_TO_SEND;
    if (access(path, F_OK))
        return;
    if (!encode(courier, path, &request, &result->error))
        result->outcome = SEND_REJECTED;
    if (!request.size)
        return;
    struct send_result sent = send_once(courier->options->endpoint, cursor_over(request.data, request.size));
    *result = (struct errand_result){.outcome = (int)sent.outcome, .number = sent.retry_after};
    snprintf(result->error.text, sizeof result->error.text, "%s", sent.text);
}

static void put_off(struct courier *courier, const struct error *cause, uint64_t retry_after) {
    if (!courier->failures)
        courier->options->notify("warning: %s; packs wait in %s until they can be sent", cause->text,
                                 courier->archive->folder);
    courier->failures++;
    courier->next_try = clock_now() + send_backoff(courier->failures, retry_after);
    courier->not_before = clock_now() + retry_after;
}

static void take_answer(struct courier *courier, const struct error *complaint) {
    if (courier->failures && !*complaint->text)
        courier->options->notify("%s takes packs again", courier->options->endpoint->url.address);
    courier->failures = 0;
    if (*complaint->text && strcmp(complaint->text, courier->said.text) != 0)
        courier->options->notify("warning: in sending %s: %s", next_name(courier), complaint->text);
    courier->said = *complaint;
}

static void take_result(struct courier *courier, const struct errand_result *result) {
    if (result->outcome == SEND_TRY_AGAIN) {
        put_off(courier, &result->error, result->number);
        return;
    }
    if (result->outcome != NOTHING_TO_SEND)
        take_answer(courier, &result->error);
    archive_cross_off(courier->archive, next_name(courier));
    courier->next++;
}

static size_t count_listed(const struct courier *courier) {
    return courier->names.entries.count - courier->next;
}

static void list_again(struct courier *courier) {
    pool_deinit(&courier->names);
    courier->names = (struct pool){0};
    courier->next = 0;
    archive_list_unsent(courier->archive, &courier->names);
}

void courier_step(struct courier *courier) {
    struct errand_result result;
    if (errand_collect(&courier->errand, false, &result))
        take_result(courier, &result);
    if (!courier->options->endpoint || courier->errand.pid || clock_now() < courier->next_try)
        return;
    if (!count_listed(courier))
        list_again(courier);
    struct error error;
    if (count_listed(courier) && !errand_start(&courier->errand, send_next, courier, SIGKILL, &error))
        put_off(courier, &error, 0);
}

void courier_finish(struct courier *courier, int signals) {
    if (!courier->options->endpoint)
        return;
    uint64_t deadline = clock_now() + LONGEST_FINISH;
    courier->next_try = courier->not_before;
    courier_step(courier);
    while (courier->errand.pid && clock_now() < deadline) {
        signals_await(signals, deadline);
        courier_step(courier);
    }
    errand_deinit(&courier->errand);
    list_again(courier);
    if (count_listed(courier))
        courier->options->notify("packs that have not been sent: %zu; the next monitor with this --dir sends them",
                                 count_listed(courier));
}
