/* Turns the names that people read back into the JVM's forms, which a JFR file has. Any text gives a well-formed
 * result, because readers throw on one that is not. */
#pragma once

#include "base/buffer.h"

/* "pkg.Outer$Inner" becomes "pkg/Outer$Inner", and "int[]" becomes "[I". The result is not empty. */
void jfr_names_append_class(struct buffer *out, const char *name, size_t length);

/* "(java.lang.String[], int)" becomes "([Ljava/lang/String;I)L;", and text that is no such list "()L;". The return
 * type is not known, so it is a class with no name. */
void jfr_names_append_descriptor(struct buffer *out, const char *parameters);
