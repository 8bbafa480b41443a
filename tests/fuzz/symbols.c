/* Any bytes as kallsyms, a perf map, ELF notes and an ELF file. */
#include "format/elf_reader.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *kallsyms = fuzz_text(data, size), *map = fuzz_text(data, size);
    AUTO_FREE void *image = memcpy(must(malloc(size + 1)), data, size);
    AUTO(symbols) struct symbols kernel = {0}, generated = {0}, native = {0};
    symbols_parse_kallsyms(&kernel, kallsyms);
    symbols_parse_perf_map(&generated, map);
    vector_for_each (symbol, &generated.list) {
        if (symbols_find(&generated, symbol->end - 1) != symbol)
            abort();
    }
    elf_build_id_in_notes(cursor_over(data, size));
    AUTO(elf_file) struct elf_file file;
    elf_file_init_bytes(&file, image, size);
    elf_file_add_symbols(&file, SHT_DYNSYM, &native);
    elf_file_address(&file, 0x1000, &(uint64_t){0});
    symbols_sort(&native);
    return 0;
}
