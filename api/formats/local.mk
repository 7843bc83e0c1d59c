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
	api/formats/csv_layout.c api/formats/csv_layout.h \
	api/formats/decimal.c api/formats/decimal.h \
	api/formats/embedding_cell.c api/formats/embedding_cell.h \
	api/formats/forecast_body.c api/formats/forecast_body.h \
	api/formats/format.c api/formats/format.h \
	api/formats/groups.c api/formats/groups.h \
	api/formats/listing.c api/formats/listing.h \
	api/formats/number_cell.c api/formats/number_cell.h \
	api/formats/number_column.c api/formats/number_column.h \
	api/formats/output.c api/formats/output.h \
	api/formats/reading.c api/formats/reading.h \
	api/formats/reading_attributes.c \
	api/formats/reading_documents.c \
	api/formats/reading_points.c \
	api/formats/roles.c api/formats/roles.h \
	api/formats/rows.c api/formats/rows.h \
	api/formats/series_builder.c api/formats/series_builder.h \
	api/formats/sheet.c api/formats/sheet.h \
	api/formats/sheet_body.c \
	api/formats/sheet_csv.c \
	api/formats/sheet_json.c \
	api/formats/table.c api/formats/table.h \
	api/formats/time_cell.c api/formats/time_cell.h \
	api/formats/time_column.c api/formats/time_column.h \
	api/formats/time_repeats.c \
	api/formats/time_unit.c

check_PROGRAMS += \
	tests/formats/test_decimal \
	tests/formats/test_documents \
	tests/formats/test_tables \
	tests/formats/test_times \
	tests/formats/test_writers \
	tests/series/test_grid \
	tests/series/test_period \
	tests/series/test_timeline

libtestsupport_a_SOURCES += tests/formats/tables.c tests/formats/tables.h tests/series/times.h
