/* Loads the agent into a running JVM, through jattach. */
#pragma once

#include "capture/jvm.h"

/* The agent that belongs to this program: beside it in a build, or under ../lib once installed. */
bool loader_find_library(char path[PATH_MAX], struct error *error);

/* Passes the options to the agent in the JVM, loading it first if need be. */
bool loader_send(const struct jvm *jvm, const char *options, struct error *error);

/* Starts the agent, or adds the options to a running one, and finds its folder. If the options name no folder and
 * the JVM cannot write to its default one, a temporary folder is used. */
bool loader_attach(const struct jvm *jvm, const char *options, struct jvm_folder *folder, struct error *error);
