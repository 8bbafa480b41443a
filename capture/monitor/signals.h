/* The signals that end "monitor" and each of its followers, and the one that says that a child has ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Blocks them, and returns a descriptor that is readable when one has come, or -1. A child process that reads it gets
 * its own. SIGHUP stays ignored if it is, as under nohup. */
int signals_open(void);

/* Takes all that have come. True if any of them asks for the end. */
bool signals_take(int fd);

/* Waits for one, until the deadline by clock_now at most, and does the same. */
bool signals_await(int fd, uint64_t deadline);

/* For a follower: from now on, the end of this process, its parent, asks for the end too. The kernel's own signal for
 * that is cancelled whenever a process acts as another user. */
void signals_depend_on(pid_t parent);

/* From now on those that ask for the end do nothing, so that a second one does not cut a detach short. */
void signals_ignore(void);
