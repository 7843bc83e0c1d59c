libforecastd_a_SOURCES += \
	core/models/ets/estimate.c core/models/ets/estimate.h \
	core/models/ets/ets.c core/models/ets/ets.h \
	core/models/ets/frame.c core/models/ets/frame.h \
	core/models/ets/mixture.c core/models/ets/mixture.h \
	core/models/ets/cycle.c core/models/ets/cycle.h \
	core/models/ets/recursion.c core/models/ets/recursion.h \
	core/models/ets/smoothing.c core/models/ets/smoothing.h \
	core/models/ets/spikes.c core/models/ets/spikes.h \
	core/models/theta/lines.c core/models/theta/lines.h \
	core/models/theta/theta.c core/models/theta/theta.h \
	core/models/ets/lanes.h

check_PROGRAMS += tests/models/test_ets tests/models/test_spikes tests/models/test_theta
EXTRA_DIST += tests/oracles/ets.py tests/oracles/theta.py
