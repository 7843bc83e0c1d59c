libforecastd_a_SOURCES += \
	api/instant.c \
	api/jobs.c api/jobs.h \
	api/models.c \
	api/spec_query.c api/spec_query.h \
	api/versions.c \
	core/compose/in_memory.c core/compose/in_memory.h \
	service/alarm.c service/alarm.h \
	service/forecasts.c service/forecasts.h \
	service/held.h \
	service/instant.c service/instant.h \
	service/jobs.c service/jobs.h \
	service/machine.c service/machine.h \
	service/models.c service/models.h \
	service/queue.c service/queue.h \
	service/registry.c service/registry.h \
	service/roster.c service/roster.h \
	service/runner.c service/runner.h \
	service/schedule.c service/schedule.h \
	service/scheduler.c service/scheduler.h \
	service/service.c service/service.h \
	service/state.h \
	service/stored.c service/stored.h \
	service/views.h \
	service/workers.c service/workers.h

libtestsupport_a_SOURCES += tests/service/orders.c tests/service/orders.h

SERVICE_THREADED_TESTS = \
	tests/http/test_instant \
	tests/http/test_jobs \
	tests/http/test_models \
	tests/http/test_models_versions \
	tests/http/test_provisional \
	tests/http/test_schedules \
	tests/service/test_commits \
	tests/service/test_workers
check_PROGRAMS += $(SERVICE_THREADED_TESTS) tests/service/test_machine tests/service/test_schedule
THREADED_TESTS += $(SERVICE_THREADED_TESTS)
