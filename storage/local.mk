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
