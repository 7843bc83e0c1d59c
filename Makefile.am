AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"' \
	$(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fno-math-errno -fno-trapping-math -fopenmp-simd \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# Everything but main(), so that tests link what the daemon links.
noinst_LIBRARIES = libforecastd.a
libforecastd_a_SOURCES =
PRODUCT_LIBS = libforecastd.a $(DEPS_LIBS) -lm

check_LIBRARIES = libtestsupport.a
libtestsupport_a_SOURCES =
LDADD = libtestsupport.a $(PRODUCT_LIBS) $(TEST_LIBS)
EXTRA_DIST = .ci .clang-format .clang-tidy CHANGELOG.md README.md dev docs examples packages.txt pyproject.toml \
	tests/tsan.supp

bin_PROGRAMS =
EXTRA_PROGRAMS =
check_PROGRAMS =
CLEANFILES =
TESTS = $(check_PROGRAMS)
# The tests that start threads, which also run under ThreadSanitizer.
THREADED_TESTS =

include core/local.mk
include core/tensor/local.mk
include core/models/ets/local.mk
include core/models/arima/local.mk
include core/models/mstl/local.mk
include core/models/intermittent/local.mk
include core/models/boosted/local.mk
include storage/local.mk
include service/local.mk
include api/formats/local.mk
include api/local.mk

check-threaded: all $(check_LIBRARIES)
	$(MAKE) $(AM_MAKEFLAGS) check check_PROGRAMS='$(THREADED_TESTS)'

print-compile-flags:
	@printf '%s\n' $(DEFS) $(AM_CPPFLAGS) $(AM_CFLAGS)

.PHONY: check-threaded print-compile-flags
