/* It is the first word that is neither an option nor an option's value. */
#include "capture/jvm/command_line.h"

#include "base/cleanup.h"

static bool takes_next_word(const char *option) {
    static const char *const options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--upgrade-module-path",
                                          "--add-modules",
                                          "--limit-modules",
                                          "--enable-native-access",
                                          "--add-exports",
                                          "--add-opens",
                                          "--add-reads",
                                          "--patch-module",
                                          "--source"};
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
        if (!strcmp(option, options[i]))
            return true;
    return false;
}

const char *command_line_main_name(struct cursor words) {
    cursor_string(&words);
    for (;;) {
        const char *word = cursor_string(&words);
        if (words.overrun || *word == '@')
            return NULL;
        if (!strncmp(word, "--module=", strlen("--module=")))
            return word + strlen("--module=");
        if (*word != '-')
            return word;
        if (takes_next_word(word))
            cursor_string(&words);
    }
}
