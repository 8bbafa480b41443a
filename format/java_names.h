/* Turns the JVM's signatures into the names that people read.
 *
 * Input is modified UTF-8, and may be malformed. Output is one line of valid UTF-8 with no ';'. */
#pragma once

#include "base/buffer.h"

/* "Lpkg/Outer$Inner;" becomes "pkg.Outer$Inner", and "[I" becomes "int[]". A hidden class loses its address and a
 * lambda its counter, which differ between runs. */
void java_append_type(struct buffer *out, const char *signature);

/* A method's own name, such as "<init>". */
void java_append_name(struct buffer *out, const char *name);

/* "([Ljava/lang/String;I)V" becomes "(java.lang.String[], int)". */
void java_append_parameters(struct buffer *out, const char *descriptor);

/* "pkg/dir/File.java", from the class's package and the name in its SourceFile attribute. With a NULL name, the file
 * is taken to be named after the outermost class, as javac requires of a public one. */
void java_append_source_path(struct buffer *out, const char *class_signature, const char *source_name);
