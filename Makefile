# Builds the program, the library and the module for a stock Lua, all under $(BUILD).
BUILD ?= build
LUA ?= lua5.4
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^\#define MORI_VERSION "\(.*\)"/\1/p' src/include/mori/core.h)

# The sanitizer and fuzzer builds use clang 22, which passes this test too.
OLDEST_GCC := 16
is_new_enough = $(shell [ "$$($(1) -dumpversion 2>/dev/null | cut -d. -f1)" -ge $(OLDEST_GCC) ] 2>/dev/null && echo $(1))
ifeq ($(origin CC),default)
CC := $(or $(call is_new_enough,cc),gcc-$(OLDEST_GCC))
endif
ifeq ($(call is_new_enough,$(CC))$(filter clean uninstall,$(MAKECMDGOALS)),)
$(error Mori needs GCC $(OLDEST_GCC) or later. Install it, and name it with CC= if it is not cc or gcc-$(OLDEST_GCC))
endif

pkg = $(shell pkg-config $(1))
# OpenBLAS's OpenMP build shares our threads; Debian keeps it beside the others.
BLAS_DIR := $(firstword $(wildcard /usr/lib/*/openblas-openmp) $(call pkg,--variable=libdir openblas))
LUA_CFLAGS := $(call pkg,--cflags lua5.4)
LUA_LIBS := $(call pkg,--libs lua5.4)
PACKAGES := openblas lapacke hdf5 gsl fftw3 libedit
SYSTEM_HEADERS := $(call pkg,--cflags-only-I $(PACKAGES)) $(LUA_CFLAGS) -I/usr/include/suitesparse

MORI_CFLAGS := -std=gnu23 -D_GNU_SOURCE -Isrc/include -Isrc $(patsubst -I%,-isystem %,$(SYSTEM_HEADERS)) \
  -Wall -Wextra -Wshadow -Werror -fPIC -fno-semantic-interposition -fopenmp -fno-math-errno
SIMD_LEVEL ?= -O3
SIMD_CFLAGS := $(SIMD_LEVEL) -ffp-contract=fast -fno-trapping-math
SIMD_base :=
SIMD_v3 := -march=x86-64-v3
SIMD_v4 := -march=x86-64-v4 -mprefer-vector-width=512
X86 := $(filter x86_64%,$(shell $(CC) -dumpmachine))
SIMD_BUILDS := base $(if $(X86),v3 v4)

# OpenBLAS comes first, so that GSL and LAPACKE find BLAS and LAPACK in it.
LIBS := -L$(BLAS_DIR) -Wl,-rpath,$(BLAS_DIR) -Wl,--no-as-needed -lopenblas -Wl,--as-needed -llapacke -lgsl \
  $(call pkg,--libs hdf5) -lfftw3_threads -lfftw3 $(if $(X86),-lsleef) -lumfpack -lklu -lm -ldl
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -fopenmp

SOURCES := $(sort $(shell find src -name '*.c'))
LUA_SOURCES := $(sort $(shell find lua -name '*.lua'))
objects = $(patsubst src/%.c,$(BUILD)/obj/%.o,$(filter-out %.simd.c,$(1))) \
  $(foreach b,$(SIMD_BUILDS),$(patsubst src/%.simd.c,$(BUILD)/obj/%.$(b).o,$(filter %.simd.c,$(1))))
NUMERICS := $(call objects,$(filter-out src/host/% src/bindings/%,$(SOURCES)))
BINDINGS := $(call objects,$(filter src/bindings/%,$(SOURCES))) $(BUILD)/obj/library.o
HOST := $(call objects,$(filter src/host/%,$(SOURCES)))

.PHONY: all clean flags test-programs
.DELETE_ON_ERROR:
all: $(BUILD)/mori $(BUILD)/libmori.a $(BUILD)/libmori.so $(BUILD)/lua/mori.so

$(BUILD)/mori: $(HOST) $(BINDINGS) $(NUMERICS)
	$(LINK) -o $@ $^ $(LUA_LIBS) $(call pkg,--libs libedit) $(LIBS)

$(BUILD)/libmori.a: $(BINDINGS) $(NUMERICS)
	$(RM) $@
	$(AR) qcs $@ $^

# Unloading a library that has started OpenMP's threads crashes, hence nodelete.
$(BUILD)/libmori.so: $(BINDINGS) $(NUMERICS)
	$(LINK) -shared -Wl,-z,nodelete,-soname,libmori.so -o $@ $^ $(LUA_LIBS) $(LIBS)

# The module takes Lua from the interpreter that loads it.
$(BUILD)/lua/mori.so: $(BINDINGS) $(NUMERICS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete -o $@ $^ $(LIBS)

$(BUILD)/obj/%.o: src/%.c
	@mkdir -p $(@D)
	$(CC) $(MORI_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

define simd_rule
$(BUILD)/obj/%.$(1).o: src/%.simd.c
	@mkdir -p $$(@D)
	$$(CC) $$(MORI_CFLAGS) $$(CPPFLAGS) $$(CFLAGS) $$(SIMD_CFLAGS) $$(SIMD_$(1)) -DMORI_SIMD_BUILD=$(1) \
	  -MMD -MP -c -o $$@ $$<
endef
$(foreach b,$(SIMD_BUILDS),$(eval $(call simd_rule,$(b))))

# The Lua library and the schema made from its annotations are compiled in.
$(BUILD)/library.c: $(LUA_SOURCES) $(shell find lua -type d) $(wildcard scripts/build/*.lua)
	@mkdir -p $(@D)
	@$(LUA) scripts/build/library.lua $@ $(LUA_SOURCES)

$(BUILD)/obj/library.o: $(BUILD)/library.c src/bindings/library.h
	@mkdir -p $(@D)
	$(CC) $(MORI_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

test-programs: $(BUILD)/tests/allocator $(BUILD)/tests/guard.so

$(BUILD)/tests/allocator: tests/faults/allocator.c $(BUILD)/libmori.so
	@mkdir -p $(@D)
	$(LINK) $(MORI_CFLAGS) -o $@ $< -L$(BUILD) -lmori '-Wl,-rpath,$$ORIGIN/..' $(LUA_LIBS)

$(BUILD)/tests/%.so: tests/support/%.c
	@mkdir -p $(@D)
	$(LINK) $(MORI_CFLAGS) -shared -o $@ $<

flags:
	@echo $(MORI_CFLAGS)

clean:
	$(RM) -r $(BUILD)

-include $(NUMERICS:.o=.d) $(BINDINGS:.o=.d) $(HOST:.o=.d)
-include scripts/install.mk
