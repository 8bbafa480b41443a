/* Whose a running JVM is, where it runs, and which it is. It only reads, so the JVM does not notice. */
#pragma once

#include "capture/jvm/jvm.h"

/* A text that is not known is empty. */
struct identity {
    char user[64];      /* its name, or else its number */
    char container[65]; /* the id that Docker, Podman, containerd and CRI-O give one */
    char pod[37];       /* Kubernetes's uid */
    char version[32];   /* java.version */
    char service[256];  /* its own OTEL_SERVICE_NAME */
    time_t start;       /* of the process */
};

void identity_init(struct identity *identity, const struct jvm *jvm);

/* Sets `container` and `pod` from the text of a cgroup file. */
void identity_read_groups(struct identity *identity, const char *groups);

/* For how many nanoseconds the process has been running. */
uint64_t identity_age(const struct jvm *jvm);
