libforecastd_a_SOURCES += \
	core/base/archive.c core/base/archive.h \
	core/base/error.c core/base/error.h \
	core/base/memory.c core/base/memory.h \
	core/base/random.h \
	core/base/simd.h \
	core/base/statistics.c core/base/statistics.h \
	core/base/work.h \
	core/series/gaps.c core/series/gaps.h \
	core/series/holdout.c core/series/holdout.h \
	core/series/layout.c core/series/layout.h \
	core/series/origin.c \
	core/series/panel.c core/series/panel.h \
	core/series/seasons.c core/series/seasons.h \
	core/series/track.c core/series/track.h \
	core/series/selection.c core/series/selection.h \
	core/series/snapshot.c core/series/snapshot.h

libtestsupport_a_SOURCES += tests/support/check.h
