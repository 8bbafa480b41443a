/* The thunks for arm64. Each puts its slot in x16. */
#include "agent/watch/thunks.h"

#ifdef __aarch64__

/* "hint 34" marks a call's target, for a library that is built with branch protection. Such a target may also be
 * reached through x17. The acquiring load pairs with the store of a hook. */
// clang-format off
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl thunks\n"
        ".hidden thunks\n"
        "thunks:\n"
        ".set thunk_index, 0\n"
        ".rept " THUNK_NUMBER(THUNK_COUNT) "\n"
        "  hint 34\n"
        "  adrp x16, thunk_slots + 32 * thunk_index\n"
        "  add x16, x16, :lo12:thunk_slots + 32 * thunk_index\n"
        "  b thunk_enter\n"
        "  .set thunk_index, thunk_index + 1\n"
        ".endr\n"
        "thunk_enter:\n"
        "  add x17, x16, 8\n"
        "  ldar x17, [x17]\n"
        "  cbz x17, 1f\n"
        "  stp x29, x30, [sp, -160]!\n"
        "  mov x29, sp\n"
        "  stp x0, x1, [sp, 16]\n"
        "  stp x2, x3, [sp, 32]\n"
        "  stp x4, x5, [sp, 48]\n"
        "  stp x6, x7, [sp, 64]\n"
        "  stp x8, x16, [sp, 80]\n"
        "  stp d0, d1, [sp, 96]\n"
        "  stp d2, d3, [sp, 112]\n"
        "  stp d4, d5, [sp, 128]\n"
        "  stp d6, d7, [sp, 144]\n"
        "  mov x1, x0\n"
        "  ldr x0, [x16, 16]\n"
        "  blr x17\n"
        "  ldp x0, x1, [sp, 16]\n"
        "  ldp x2, x3, [sp, 32]\n"
        "  ldp x4, x5, [sp, 48]\n"
        "  ldp x6, x7, [sp, 64]\n"
        "  ldp x8, x16, [sp, 80]\n"
        "  ldp d0, d1, [sp, 96]\n"
        "  ldp d2, d3, [sp, 112]\n"
        "  ldp d4, d5, [sp, 128]\n"
        "  ldp d6, d7, [sp, 144]\n"
        "  ldp x29, x30, [sp], 160\n"
        "1:ldr x17, [x16]\n"
        "  br x17\n"
        ".popsection");
// clang-format on

#endif
