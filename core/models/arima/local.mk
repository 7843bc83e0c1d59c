libforecastd_a_SOURCES += \
	core/models/arima/arima.c core/models/arima/arima.h \
	core/models/arima/differencing.c core/models/arima/differencing.h \
	core/models/arima/estimate.c core/models/arima/estimate.h \
	core/models/arima/filter.c core/models/arima/filter.h \
	core/models/arima/fit.c core/models/arima/fit.h \
	core/models/arima/form.c core/models/arima/form.h \
	core/models/arima/fourier.c core/models/arima/fourier.h \
	core/models/arima/kalman.c core/models/arima/kalman.h \
	core/models/arima/regression.c core/models/arima/regression.h \
	core/models/arima/scale.c core/models/arima/scale.h \
	core/models/arima/search.c core/models/arima/search.h

check_PROGRAMS += tests/models/test_arima
EXTRA_DIST += tests/oracles/arima.py
