libforecastd_a_SOURCES += \
	core/base/archive.c core/base/archive.h \
	core/base/error.c core/base/error.h \
	core/base/memory.c core/base/memory.h \
	core/base/random.h \
	core/base/simd.h \
	core/base/work.h \
	core/series/selection.c core/series/selection.h \
	core/series/snapshot.c core/series/snapshot.h

libtestsupport_a_SOURCES += tests/support/check.h
