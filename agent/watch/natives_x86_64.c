/* A fixed table of thunks in the library's own text, so that no memory has to be made executable. */
#include "agent/watch/natives.h"

#include "base/cleanup.h"

#ifdef __x86_64__

#include <stdatomic.h>

#define THUNK_COUNT 2048
#define THUNK_SIZE 16
#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

struct slot {
    void *function;
    natives_hook *_Atomic hook;
    _Atomic jmethodID method;
    void *padding;
};

const bool natives_are_supported = true;
__attribute__((used)) struct slot natives_slots[THUNK_COUNT];
extern char natives_thunks[] __attribute__((visibility("hidden")));
static atomic_size_t used;

_Static_assert(sizeof(struct slot) == 32, "the thunks index the slots");

/* A thunk puts its slot in r11. The hook is called with all argument registers saved, then the function is jumped to.
 */
// clang-format off
__asm__(".pushsection .text\n"
        ".balign 16\n"
        "natives_thunks:\n"
        ".set natives_index, 0\n"
        ".rept " NUMBER(THUNK_COUNT) "\n"
        "  lea natives_slots + 32 * natives_index(%rip), %r11\n"
        "  jmp natives_enter\n"
        "  .balign " NUMBER(THUNK_SIZE) "\n"
        "  .set natives_index, natives_index + 1\n"
        ".endr\n"
        "natives_enter:\n"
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

void *natives_wrap(jmethodID method, void *function) {
    size_t index = atomic_fetch_add(&used, 1);
    if (index >= THUNK_COUNT)
        return NULL;
    natives_slots[index].function = function;
    natives_slots[index].method = method;
    return natives_thunks + THUNK_SIZE * index;
}

bool natives_set_hook(jmethodID method, natives_hook *hook) {
    bool is_found = false;
    for (size_t i = 0; i < used && i < THUNK_COUNT; i++) {
        if (!method || natives_slots[i].method == method) {
            natives_slots[i].hook = hook;
            is_found = true;
        }
    }
    return is_found;
}

#else

const bool natives_are_supported = false;

void *natives_wrap(UNUSED jmethodID method, UNUSED void *function) {
    return NULL;
}

bool natives_set_hook(UNUSED jmethodID method, UNUSED natives_hook *hook) {
    return false;
}

#endif
