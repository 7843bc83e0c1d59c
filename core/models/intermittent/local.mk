libforecastd_a_SOURCES += \
	core/models/intermittent/classic.c core/models/intermittent/classic.h \
	core/models/intermittent/demand.c core/models/intermittent/demand.h \
	core/models/intermittent/history.c core/models/intermittent/history.h \
	core/models/intermittent/hurdle.c core/models/intermittent/hurdle.h \
	core/models/intermittent/hurdle_fit.c \
	core/models/intermittent/intermittent.c core/models/intermittent/intermittent.h \
	core/models/intermittent/newcomers.c core/models/intermittent/newcomers.h \
	core/models/intermittent/profile.c core/models/intermittent/profile.h \
	core/models/intermittent/regression.c core/models/intermittent/regression.h

check_PROGRAMS += tests/models/test_intermittent
