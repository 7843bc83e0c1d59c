libforecastd_a_SOURCES += \
	storage/attributes.h storage/datasets.h storage/documents.h storage/filter.h storage/jobs.h \
	storage/models.h storage/points.h storage/select.h storage/store.h
