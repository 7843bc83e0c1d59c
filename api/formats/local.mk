libforecastd_a_SOURCES += \
	api/formats/forecast_body.h \
	api/formats/format.h \
	api/formats/listing.h \
	api/formats/output.h \
	api/formats/table.h
