# `make lint` checks all code, tests too, and `make format` lays out the C.

SOURCE_FOLDERS := arch efi examples lib scripts tests .ci
C_FILES := $(shell find $(SOURCE_FOLDERS) -name '*.[ch]')
PYTHON_SCRIPTS := $(shell grep -ls '^\#!/usr/bin/python3' scripts/*)
SHELL_SCRIPTS := $(shell grep -rIlsE '^\#!/bin/(ba)?sh' $(SOURCE_FOLDERS))

# Each C file is analysed once, with the flags of the first flavour that builds it.
define tidy_flavour
$(1)_TIDY := $$(filter-out $$(TIDIED) $(BUILD)/%,$$(filter %.c,$$($(1)_SOURCES)))
TIDIED += $$($(1)_TIDY)
$$($(1)_TIDY:%=$(BUILD)/tidy/%.ok): TIDY_FLAGS = $$($(1)_CFLAGS)
$$($(1)_TIDY:%=$(BUILD)/tidy/%.ok): $(BUILD)/tidy/%.ok: $(BUILD)/obj/$(1)/%.o
endef
TIDIED :=
$(foreach name,$(FLAVOURS),$(eval $(call tidy_flavour,$(name))))

# Files outside every flavour are host code, unless a TIDY_FLAGS of their own says otherwise.
TIDY_FLAGS = $(HOST_CFLAGS)
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
$(BUILD)/tidy/tests/sim/%.ok: TIDY_FLAGS = $(SIM_CFLAGS)
$(BUILD)/tidy/tests/sim/guest/%.ok: TIDY_FLAGS = $(efi_CFLAGS) -Wno-conversion -Wno-missing-prototypes

$(TIDY_STAMPS): $(BUILD)/tidy/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@echo "TIDY $*"
	@clang-tidy --quiet $* -- $(filter-out -Wa%,$(TIDY_FLAGS)) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

.PHONY: lint-layers
lint-layers:
	$(PYTHON) scripts/kit/layers.py

lint: lint-layers $(TIDY_STAMPS)
	@clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m flake8 scripts tests $(PYTHON_SCRIPTS)
	MYPYPATH=scripts $(PYTHON) -m mypy --scripts-are-modules scripts/kit $(PYTHON_SCRIPTS)
	shellcheck $(SHELL_SCRIPTS)

format:
	@clang-format -i $(C_FILES)
