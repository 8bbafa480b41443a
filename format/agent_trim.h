/* Trimming: the agent frees the start of its dump and sidecar once every recorder has copied it. Each recorder reports
 * how far it is with a lock on the file, and the agent notes in the file's header how far it has trimmed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For a recorder: it needs nothing before this offset. That holds until the descriptor is closed. */
void agent_trim_report_progress(int fd, unsigned seat, uint64_t offset);

/* For the agent: the offset that the recorder has reported, or 0. */
uint64_t agent_trim_read_progress(int fd, unsigned seat);

/* For the agent: whether the file system can free a part of the file, which has this size. */
bool agent_trim_is_supported(int fd, uint64_t size);

/* For the agent: frees the space from the header's end to about this offset, and updates `*trimmed`. */
bool agent_trim_until(int fd, uint64_t header_size, uint64_t offset, uint64_t *trimmed);

/* The offset before which the file's records are gone, or 0. Bytes that were read before this call are good from there
 * on. */
uint64_t agent_trim_offset(int fd);
