/* Secure Boot Advanced Targeting: shim starts no image without this, and revokes by generation. */
#include "lib/base/version.h"

    .section .sbat, "dr"
    .ascii "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"
    .ascii "pmukit,1,pmukit,pmukit,", PMUKIT_VERSION, ",none\n"
