/* What the user's terminal can show. */
#pragma once

#include "report/screen.h"

/* For text that goes to this descriptor. */
struct screen terminal_screen(int fd);
