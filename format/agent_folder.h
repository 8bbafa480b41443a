/* The names in the agent's folder, as printf formats. A pid is the JVM's own, in its pid namespace. */
#pragma once

#define AGENT_FOLDER_PREFIX "java-jit-"
#define AGENT_FOLDER_DUMP "jit-%u.dump"
#define AGENT_FOLDER_SIDECAR "jvm-%u.sidecar"
#define AGENT_FOLDER_COUNTS "counts-%u.json"

/* Added by the tool for a JVM in another pid namespace: what procfs_append_thread_ids gives. */
#define AGENT_FOLDER_THREAD_IDS "thread-ids"

/* An empty file by which "monitor" asks for new files. The agent removes it when they are complete, or to refuse. It
 * creates the file itself for a renewal of its own. */
#define AGENT_FOLDER_RENEW "renew"

/* Empty files that say who uses a running agent. */
#define AGENT_FOLDER_TEMPORARY "temporary" /* a recorder started it, and the user has not asked for it since */
#define AGENT_FOLDER_KEEP "keep"           /* its files must outlast it all the same */
#define AGENT_FOLDER_SEAT "recorder-%u"    /* locked by a recorder for as long as that lives */
