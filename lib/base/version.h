/* Assembly and the Makefile read this too. */
#pragma once

#define PMUKIT_VERSION "0.1.0"
