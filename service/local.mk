libforecastd_a_SOURCES += \
	service/forecasts.h \
	service/service.h
