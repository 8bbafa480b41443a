/* Runs objdump on bare bytes, and reads what it prints. */
#include "report/annotate_objdump.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"

/* A plain objdump may know only the processor on which it runs. */
static const struct machine {
    uint32_t number;
    const char *name, *own_objdump, *package;
} machines[] = {
    {EM_X86_64, "i386:x86-64", "x86_64-linux-gnu-objdump", "binutils-x86-64-linux-gnu"},
    {EM_AARCH64, "aarch64", "aarch64-linux-gnu-objdump", "binutils-aarch64-linux-gnu"},
};

void disassembly_deinit(struct disassembly *disassembly) {
    free(disassembly->instructions.items);
    pool_deinit(&disassembly->texts);
}

/* Words are parted by one space. A comment, which only repeats an operand, is left out. */
static const char *add_text(struct disassembly *disassembly, const char *at, const char *end) {
    AUTO(buffer) struct buffer text = {0};
    for (at += strspn(at, " \t"); at < end; at += strspn(at, " \t")) {
        if (!strncmp(at, "# ", 2) || !strncmp(at, "//", 2))
            break;
        size_t length = strcspn(at, " \t\n");
        if (text.size)
            buffer_append_byte(&text, ' ');
        text_append_clean(&text, at, length);
        at += length;
    }
    return pool_text(&disassembly->texts, pool_add_text(&disassembly->texts, must_text(&text)));
}

/* "  ADDRESS:<tab>TEXT" */
static void parse_line(struct disassembly *disassembly, const char *line, const char *end) {
    line += strspn(line, " ");
    size_t digits = strspn(line, HEX_DIGITS);
    if (!digits || strncmp(line + digits, ":\t", 2) != 0)
        return;
    uint64_t address = strtoull(line, NULL, 16);
    size_t count = disassembly->instructions.count;
    if (count && address <= disassembly->instructions.items[count - 1].address)
        return;
    const char *text = add_text(disassembly, line + digits + 2, end);
    vector_push(&disassembly->instructions, (struct disassembled){address, text});
}

void disassembly_parse(struct disassembly *disassembly, const char *output) {
    while (*output) {
        const char *end = strchrnul(output, '\n');
        parse_line(disassembly, output, end);
        output = *end ? end + 1 : end;
    }
}

static bool run_objdump(const struct machine *machine, int fd, uint64_t address, struct buffer *output,
                        struct error *error) {
    const char *program = process_is_on_path(machine->own_objdump) ? machine->own_objdump : "objdump";
    if (!process_is_on_path(program))
        return error_set(error, "--asm needs objdump, which is not on PATH; install the package binutils");
    AUTO_FREE char *base = must_format("--adjust-vma=%#" PRIx64, address);
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", fd);
    const char *argv[] = {program, "-Dzw", "--no-show-raw-insn", "-b", "binary", "-m", machine->name, base, path, NULL};
    int exit_code;
    if (!process_capture(argv, output, &exit_code, error))
        return false;
    if (!exit_code)
        return true;
    const char *said = must_text(output);
    said += strspn(said, "\n");
    return error_set(error, "%s cannot decode %s code (\"%.*s\"); install GNU's for it, as in the package %s", program,
                     machine->name, (int)strcspn(said, "\n"), said, machine->package);
}

bool disassembly_decode(struct disassembly *disassembly, const struct machine_code *code, uint64_t start,
                        struct error *error) {
    const struct machine *machine = machines;
    while (machine < machines + ARRAY_LENGTH(machines) && machine->number != code->machine)
        machine++;
    if (machine == machines + ARRAY_LENGTH(machines))
        return error_set(error, "--asm knows x86-64 and arm64, but this code is for ELF machine %u", code->machine);
    AUTO_CLOSE int fd = memfd_create("code", 0); /* objdump inherits it */
    if (fd < 0)
        return error_system(error, "cannot make a file for objdump");
    uint64_t offset = start - code->address;
    if (!file_write_all(fd, "the file for objdump", code->bytes + offset, code->size - offset, error))
        return false;
    AUTO(buffer) struct buffer output = {0};
    if (!run_objdump(machine, fd, start, &output, error))
        return false;
    size_t kept = offset ? vector_rank(&disassembly->instructions, address, start - 1) : 0;
    disassembly->instructions.count = kept;
    disassembly_parse(disassembly, must_text(&output));
    if (disassembly->instructions.count == kept || disassembly->instructions.items[kept].address != start)
        return error_set(error, "objdump printed no instructions; --asm needs the one in GNU's binutils");
    return true;
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

bool disassembled_is_call(const struct disassembled *instruction) {
    const char *text = instruction->text;
    return starts_with(text, "call") || starts_with(text, "bl ") || starts_with(text, "blr ");
}

static bool is_jump(const char *text) {
    static const char *const starts[] = {"j", "b ", "b.", "cbz ", "cbnz ", "tbz ", "tbnz "};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
        if (starts_with(text, starts[i]))
            return true;
    return false;
}

bool disassembled_target(const struct disassembled *instruction, uint64_t *target) {
    if (!disassembled_is_call(instruction) && !is_jump(instruction->text))
        return false;
    const char *operand = strrchr(instruction->text, ' ');
    if (!operand || !starts_with(operand, " 0x"))
        return false;
    char *end;
    *target = strtoull(operand, &end, 16);
    return !*end;
}

/* "movabs $0xADDRESS,%r10", then "call *%r10" */
static bool far_target_on_x86_64(const struct disassembled *call, uint64_t *target) {
    static const char load[] = "movabs $";
    const char *star = strchr(call->text, '*');
    const char *before = call[-1].text;
    if (!star || !starts_with(before, load))
        return false;
    char *end;
    *target = strtoull(before + strlen(load), &end, 16);
    return *end == ',' && !strcmp(end + 1, star + 1);
}

/* "OPERATION REGISTER, #0xVALUE", and then this ending. */
static bool read_constant(const char *text, const char *operation, const char *name, const char *ending,
                          uint64_t *value) {
    AUTO_FREE char *start = must_format("%s %s, #", operation, name);
    if (!starts_with(text, start))
        return false;
    char *end;
    *value = strtoull(text + strlen(start), &end, 16);
    return !strcmp(end, ending);
}

/* "mov x8, #0xLOW", a "movk" for each of the next 16 bits, and then "blr x8" */
static bool far_target_on_aarch64(const struct disassembled *call, uint64_t *target) {
    const char *name = call->text + strlen("blr ");
    uint64_t low, middle, high;
    bool is_constant = read_constant(call[-3].text, "mov", name, "", &low) &&
                       read_constant(call[-2].text, "movk", name, ", lsl #16", &middle) &&
                       read_constant(call[-1].text, "movk", name, ", lsl #32", &high);
    if (is_constant)
        *target = high << 32 | middle << 16 | low;
    return is_constant;
}

bool disassembled_far_target(const struct disassembled *call, size_t count_before, uint64_t *target) {
    if (starts_with(call->text, "blr "))
        return count_before >= 3 && far_target_on_aarch64(call, target);
    return count_before && disassembled_is_call(call) && far_target_on_x86_64(call, target);
}
