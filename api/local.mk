libforecastd_a_SOURCES += \
	api/endpoints.h \
	api/reply.h \
	api/request.h
