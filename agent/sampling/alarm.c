/* One condition serves for both directions. */
#include "agent/sampling/alarm.h"

#include "base/cleanup.h"
#include "base/clock.h"

struct alarm {
    pthread_mutex_t lock;
    pthread_cond_t change;
    unsigned shares;
    bool has_rung;
    uint64_t asked, answered;
};

struct alarm *alarm_create(void) {
    struct alarm *alarm = malloc(sizeof *alarm);
    if (!alarm)
        return NULL;
    *alarm = (struct alarm){.shares = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&alarm->change, &attributes);
    pthread_condattr_destroy(&attributes);
    return alarm;
}

void alarm_share(struct alarm *alarm) {
    SCOPE_LOCK(&alarm->lock);
    alarm->shares++;
}

/* True if it was the last. */
static bool drop_share(struct alarm *alarm) {
    SCOPE_LOCK(&alarm->lock);
    alarm->shares--;
    pthread_cond_broadcast(&alarm->change);
    return !alarm->shares;
}

void alarm_release(struct alarm *alarm) {
    if (!alarm || !drop_share(alarm))
        return;
    pthread_cond_destroy(&alarm->change);
    free(alarm);
}

/* With the lock held. False once the deadline has passed. */
static bool await_change(struct alarm *alarm, uint64_t deadline) {
    struct timespec limit = clock_timespec(deadline);
    return !pthread_cond_timedwait(&alarm->change, &alarm->lock, &limit);
}

void alarm_ring(struct alarm *alarm) {
    SCOPE_LOCK(&alarm->lock);
    alarm->has_rung = true;
    pthread_cond_broadcast(&alarm->change);
}

void alarm_ask(struct alarm *alarm, uint64_t patience) {
    uint64_t deadline = clock_now() + patience;
    SCOPE_LOCK(&alarm->lock);
    alarm->asked++;
    uint64_t question = alarm->asked;
    pthread_cond_broadcast(&alarm->change);
    while (alarm->answered < question && alarm->shares > 1 && await_change(alarm, deadline))
        continue;
}

uint64_t alarm_sleep(struct alarm *alarm, uint64_t deadline) {
    SCOPE_LOCK(&alarm->lock);
    while (!alarm->has_rung && alarm->answered == alarm->asked && await_change(alarm, deadline))
        continue;
    alarm->has_rung = false;
    return alarm->answered < alarm->asked ? alarm->asked : 0;
}

void alarm_answer(struct alarm *alarm, uint64_t question) {
    SCOPE_LOCK(&alarm->lock);
    if (question <= alarm->answered)
        return;
    alarm->answered = question;
    pthread_cond_broadcast(&alarm->change);
}
