libforecastd_a_SOURCES += \
	storage/access.c \
	storage/attributes.c storage/attributes.h \
	storage/backup.c \
	storage/chunks.c storage/chunks.h \
	storage/datasets.c storage/datasets.h \
	storage/documents.c storage/documents.h \
	storage/filter.h \
	storage/internal.h \
	storage/jobs.c storage/jobs.h \
	storage/log.c storage/log.h \
	storage/mirror.c storage/mirror.h \
	storage/models.c storage/models.h \
	storage/points.c storage/points.h \
	storage/readers.c storage/readers.h \
	storage/records.h \
	storage/retention.c \
	storage/rows.c storage/rows.h \
	storage/run.c storage/run.h \
	storage/schema.c storage/schema.h \
	storage/select.c storage/select.h \
	storage/sql.c storage/sql.h \
	storage/store.c storage/store.h \
	storage/upkeep.c \
	storage/writer.c

libforecastd_a_SOURCES += \
	api/attributes.c api/backup.c api/data.c api/data.h api/datasets.c api/documents.c api/points.c \
	api/summary.c api/summary.h

libtestsupport_a_SOURCES += tests/storage/fixture.c tests/storage/fixture.h
check_PROGRAMS += \
	tests/http/test_data \
	tests/storage/test_datasets tests/storage/test_points tests/storage/test_records \
	tests/storage/test_store tests/storage/test_threads
THREADED_TESTS += tests/storage/test_threads tests/http/test_data
