include files.mk

SOURCE_FLAGS = -D_GNU_SOURCE -I$(srcdir) $(DEPS_CFLAGS)
FOLDER_FLAGS = -DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"'
AM_CPPFLAGS = $(SOURCE_FLAGS) -include core/base/precompiled.h
AM_CFLAGS = -std=gnu11 -pthread -fno-math-errno -fno-trapping-math -fopenmp-simd \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# Reading GLib's headers would be a quarter of the build. Sources still include what they use, and clang-tidy checks so.
BUILT_SOURCES = core/base/precompiled.h.gch
core/base/precompiled.h.gch: core/base/precompiled.h Makefile
	$(AM_V_GEN)$(MKDIR_P) core/base && \
	$(CC) $(DEFS) $(SOURCE_FLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -x c-header -o $@ $<

# Everything but main(), so that tests link what the daemon links.
noinst_LIBRARIES = libforecastd.a
if WITH_NATS
libforecastd_a_SOURCES += service/remote/broker_nats.c
THREADED_TESTS += $(NATS_TESTS)
else
libforecastd_a_SOURCES += service/remote/broker_none.c
endif
PRODUCT_LIBS = libforecastd.a $(DEPS_LIBS) -lm

# The assembler includes these, which the compiler's dependency tracking does not see.
api/about.$(OBJEXT): $(srcdir)/openapi.yaml
api/page.$(OBJEXT): $(srcdir)/api/ui/*

# Only these know where the tree is, so that a compiler's cache serves the rest to any checkout.
api/about.$(OBJEXT) api/page.$(OBJEXT): CPPFLAGS += $(FOLDER_FLAGS)
tests/%.o: CPPFLAGS += $(FOLDER_FLAGS)

# Networks spend their time here, and under a sanitizer several times as much unless the sums stay in registers.
# Unrolled, it would take minutes to compile with UBSan, which checks the same source as wide_avx2.c.
# TSan would make it tens of times slower, and sees the same tensors in the ops that call it.
core/tensor/wide_avx512.$(OBJEXT): CFLAGS += -DALWAYS_UNROLL -fno-sanitize=undefined,thread

# Flags for the code that does little arithmetic. ./dev optimises it less under the sanitizers, to compile sooner.
api/%.o daemon/%.o service/%.o storage/%.o core/compose/%.o tests/%.o: CFLAGS += $(PLUMBING_CFLAGS)

# ./dev fuzz spares the kernels its counters: they branch on sizes alone, and would run several times slower.
core/tensor/%.o: CFLAGS += $(KERNEL_CFLAGS)

bin_PROGRAMS = forecastd
forecastd_SOURCES = daemon/main.c
# The whole archive, since the linker would otherwise take the first of two functions of one name without a word.
forecastd_LDFLAGS = $(AM_LDFLAGS) -Wl,--whole-archive,libforecastd.a,--no-whole-archive
forecastd_LDADD = $(PRODUCT_LIBS)

systemdunitdir = $(prefix)/lib/systemd/system
dist_systemdunit_DATA = systemd/forecastd.socket
nodist_systemdunit_DATA = systemd/forecastd.service systemd/forecastd-worker.service

fill_in = sed -e 's|@bindir[@]|$(bindir)|' -e 's|@sysconfdir[@]|$(sysconfdir)|' -e 's|@docdir[@]|$(docdir)|' \
	-e 's|@version[@]|$(VERSION)|'

# Both units end in the same sandbox.
systemd/%.service: systemd/%.service.in systemd/sandbox.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && $(fill_in) $(srcdir)/$@.in $(srcdir)/systemd/sandbox.in >$@

nodist_man_MANS = man/forecastd.8

man/forecastd.8: man/forecastd.8.in man/settings.awk systemd/forecastd.conf Makefile
	$(AM_V_GEN)$(MKDIR_P) man && $(fill_in) $(srcdir)/$@.in | \
	$(AWK) -f $(srcdir)/man/settings.awk $(srcdir)/systemd/forecastd.conf - >$@

# In the layout of the source, so that the manual's links hold.
nobase_dist_doc_DATA = $(MANUAL)

# A configuration that the operator has edited is neither replaced nor removed.
installed_config = $(DESTDIR)$(sysconfdir)/forecastd.conf
install-data-local:
	test -e '$(installed_config)' || $(INSTALL_DATA) -D $(srcdir)/systemd/forecastd.conf '$(installed_config)'
uninstall-local:
	! cmp -s $(srcdir)/systemd/forecastd.conf '$(installed_config)' || rm '$(installed_config)'

installcheck-local:
	cd $(srcdir) && FORECASTD='$(DESTDIR)$(bindir)/forecastd' tests/outside/tutorial.sh

check_LIBRARIES = libtestsupport.a
check_PROGRAMS = $(THREADED_TESTS) $(OTHER_TESTS)
TESTS = $(check_PROGRAMS)
LDADD = libtestsupport.a $(PRODUCT_LIBS) -lcmocka -lz

test-programs: $(check_PROGRAMS)

# For ./dev fuzz. libFuzzer has the main(), which calls tests/fuzz/fuzzer.c.
fuzzer: libtestsupport.a libforecastd.a
	$(AM_V_CCLD)$(LINK) -fsanitize=fuzzer $(LDADD)

EXTRA_PROGRAMS = bench/tactis_copula bench/training_speed
bench_tactis_copula_LDADD = $(PRODUCT_LIBS)
bench_training_speed_SOURCES = bench/training_speed.c bench/training_mixer.c bench/training_recurrent.c \
	bench/training_tactis.c bench/training_waveform.c
bench_training_speed_LDADD = $(PRODUCT_LIBS)
bench-programs: $(EXTRA_PROGRAMS)

CLEANFILES = $(BUILT_SOURCES) $(EXTRA_PROGRAMS) fuzzer $(nodist_systemdunit_DATA) man/forecastd.8
# configure stops tidying up when it fails to remove the folder core/, which it takes for a core dump.
DISTCLEANFILES = confdefs.h conftest*

# For clang-tidy.
print-compile-flags:
	@printf '%s\n' $(DEFS) $(SOURCE_FLAGS) $(FOLDER_FLAGS) $(AM_CFLAGS)

.PHONY: bench-programs print-compile-flags test-programs
