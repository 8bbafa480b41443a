/* The thunks for x86-64. Each puts its slot in r11. */
#include "agent/watch/thunks.h"

#ifdef __x86_64__

// clang-format off
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl thunks\n"
        ".hidden thunks\n"
        "thunks:\n"
        ".set thunk_index, 0\n"
        ".rept " THUNK_NUMBER(THUNK_COUNT) "\n"
        "  lea thunk_slots + 32 * thunk_index(%rip), %r11\n"
        "  jmp thunk_enter\n"
        "  .balign " THUNK_NUMBER(THUNK_SIZE) "\n"
        "  .set thunk_index, thunk_index + 1\n"
        ".endr\n"
        "thunk_enter:\n"
        "  mov 8(%r11), %r10\n"
        "  test %r10, %r10\n"
        "  jz 1f\n"
        "  push %rbp\n"
        "  mov %rsp, %rbp\n"
        "  .irp register, r11, rax, rdi, rsi, rdx, rcx, r8, r9\n"
        "    push %\\register\n"
        "  .endr\n"
        "  sub $64, %rsp\n"
        "  .irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movsd %xmm\\number, 8 * \\number(%rsp)\n"
        "  .endr\n"
        "  mov %rdi, %rsi\n"
        "  mov 16(%r11), %rdi\n"
        "  call *%r10\n"
        "  .irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movsd 8 * \\number(%rsp), %xmm\\number\n"
        "  .endr\n"
        "  add $64, %rsp\n"
        "  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax, r11, rbp\n"
        "    pop %\\register\n"
        "  .endr\n"
        "1:jmp *(%r11)\n"
        ".popsection");
// clang-format on

#endif
