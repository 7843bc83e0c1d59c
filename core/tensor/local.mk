libforecastd_a_SOURCES += \
	core/base/crew.c core/base/crew.h \
	core/tensor/blas.c core/tensor/blas.h

check_PROGRAMS += tests/base/test_crew
THREADED_TESTS += tests/base/test_crew
