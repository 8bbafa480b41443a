/* What the sampler's thread sleeps on, and how others ask it for a step. It outlives the agent for as long as that
 * thread has a share in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct alarm;

/* With one share. NULL if memory ran out. */
struct alarm *alarm_create(void);
void alarm_share(struct alarm *alarm);
void alarm_release(struct alarm *alarm);

/* Ends the sleep, or the next one. */
void alarm_ring(struct alarm *alarm);

/* The same, and waits for an answer or for the sleeper to leave, but not for more than these nanoseconds: a debugger
 * can suspend the sleeper. */
void alarm_ask(struct alarm *alarm, uint64_t patience);

/* For the sleeper. The deadline is by clock_now. Returns 0, or the number of the last question that is open. */
uint64_t alarm_sleep(struct alarm *alarm, uint64_t deadline);
void alarm_answer(struct alarm *alarm, uint64_t question);
