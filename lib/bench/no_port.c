#include "lib/bench/harness.h"

/* An image that has a port overrides this when it is linked. */
__attribute__((weak)) const struct exec_port exec_port = {
    .absent = "this image cannot run code of yours; the UEFI, POWER and Linux builds can"};
