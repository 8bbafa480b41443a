/* Scope cleanup: a variable marked here is released when it goes out of scope. */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* AUTO(buffer) struct buffer text = {0}; calls buffer_deinit(&text). */
#define AUTO(module) __attribute__((cleanup(module##_deinit)))
#define AUTO_FREE __attribute__((cleanup(cleanup_free), unused))
#define AUTO_CLOSE __attribute__((cleanup(cleanup_close), unused))

/* Holds the mutex until the end of the scope. */
#define SCOPE_LOCK(mutex) __attribute__((cleanup(cleanup_unlock), unused)) pthread_mutex_t *held = cleanup_lock(mutex)

#define UNUSED __attribute__((unused))
#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline void cleanup_free(void *pointer_to_pointer) {
    free(*(void **)pointer_to_pointer);
}

static inline void cleanup_close(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

static inline pthread_mutex_t *cleanup_lock(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void cleanup_unlock(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}
