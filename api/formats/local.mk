libforecastd_a_SOURCES += \
	core/series/calendar.h \
	core/series/grid.c core/series/grid.h \
	core/series/grid_infer.c \
	core/series/grid_labels.c core/series/grid_labels.h \
	core/series/period.c core/series/period.h \
	core/series/spacing.c core/series/spacing.h \
	core/series/stamp.c core/series/stamp.h \
	core/series/timeline.c core/series/timeline.h \
	core/series/zone.c core/series/zone.h \
	api/formats/decimal.c api/formats/decimal.h \
	api/formats/forecast_body.c api/formats/forecast_body.h \
	api/formats/format.c api/formats/format.h \
	api/formats/listing.c api/formats/listing.h \
	api/formats/output.c api/formats/output.h \
	api/formats/rows.c api/formats/rows.h \
	api/formats/table.h
