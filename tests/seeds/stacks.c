/* Writes a recording with stack copies, as a seed for the fuzzer. Usage: stacks FOLDER JVM_FOLDER */
#include "tests/unit/stack_builder.h"

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    AUTO(buffer) struct buffer recording = start_stack_recording("x86_64");
    struct registers registers = mixed_registers;
    for (registers.rip = LEAF + 16; registers.rip < BARE; registers.rip += 0x100) {
        put_stack_sample(&recording, registers, mixed_stack, sizeof mixed_stack);
        registers.rbp = STACK + 8 * 12;
        registers.r13 = STACK + 8 * 4;
    }
    save_file(argv[1], "stacks", &recording);
    save_jvm_with_rules(argv[2]);
    return 0;
}
