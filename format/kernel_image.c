/* The kernel takes some 50 ms to print its symbols, which "monitor" would else pay for each pack. */
#include "format/kernel_image.h"

#include "base/cleanup.h"
#include "base/file.h"

void kernel_image_init(struct kernel_image *image, const char *kallsyms) {
    *image = (struct kernel_image){0};
    AUTO(buffer) struct buffer text = {0};
    struct error ignored; /* a reader then tries it, and warns */
    if (!file_read(kallsyms, &text, &ignored))
        return;
    uint64_t start = symbols_address_in_kallsyms(must_text(&text), "_stext");
    uint64_t end = symbols_address_in_kallsyms(must_text(&text), "_etext");
    AUTO(symbols) struct symbols all = {0};
    symbols_parse_kallsyms(&all, must_text(&text));
    /* The last symbol names nothing, and ends the one before it. */
    vector_for_each (symbol, &all.list) {
        if (!start || symbol->start < start || symbol->start > end)
            continue;
        symbol->name = pool_copy(&image->names, symbol->name, strlen(symbol->name) + 1);
        vector_push(&image->symbols.list, *symbol);
    }
}

void kernel_image_deinit(struct kernel_image *image) {
    symbols_deinit(&image->symbols);
    pool_deinit(&image->names);
}

const char *kernel_image_symbol(const struct kernel_image *image, uint64_t address) {
    const struct symbol *symbol = symbols_find(&image->symbols, address);
    return symbol && *symbol->name ? symbol->name : NULL;
}
