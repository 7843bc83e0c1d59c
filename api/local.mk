libforecastd_a_SOURCES += \
	api/about.c \
	api/cache.c api/cache.h \
	api/dispatch.c api/dispatch.h \
	api/endpoints.h \
	api/exchange.h \
	api/forecast.c \
	api/forecast_query.c api/forecast_query.h \
	api/guard.c api/guard.h \
	api/metrics.c \
	api/query.c \
	api/reply.c api/reply.h \
	api/request.c api/request.h \
	api/routes.c api/routes.h \
	api/server.c api/server.h \
	api/traffic.c api/traffic.h \
	api/upload.c api/upload.h \
	daemon/daemon.c daemon/daemon.h \
	daemon/heap.c daemon/heap.h \
	daemon/listener.c daemon/listener.h \
	daemon/log.c daemon/log.h \
	daemon/settings.c daemon/settings.h

# The assembler includes it, which the compiler's dependency tracking does not see.
api/about.$(OBJEXT): $(srcdir)/openapi.yaml

bin_PROGRAMS += forecastd
forecastd_SOURCES = daemon/main.c
forecastd_LDADD = $(PRODUCT_LIBS)

systemdunitdir = $(prefix)/lib/systemd/system
dist_systemdunit_DATA = systemd/forecastd.socket
nodist_systemdunit_DATA = systemd/forecastd.service
EXTRA_DIST += openapi.yaml systemd/forecastd.conf systemd/forecastd.service.in
CLEANFILES += systemd/forecastd.service

systemd/forecastd.service: systemd/forecastd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && \
	sed -e 's|@bindir[@]|$(bindir)|' -e 's|@sysconfdir[@]|$(sysconfdir)|' $(srcdir)/$@.in >$@

# A configuration that the operator has edited is neither replaced nor removed.
installed_config = $(DESTDIR)$(sysconfdir)/forecastd.conf
install-data-local:
	test -e '$(installed_config)' || $(INSTALL_DATA) -D $(srcdir)/systemd/forecastd.conf '$(installed_config)'
uninstall-local:
	! cmp -s $(srcdir)/systemd/forecastd.conf '$(installed_config)' || rm '$(installed_config)'

libtestsupport_a_SOURCES += \
	tests/support/daemon.c tests/support/daemon.h \
	tests/support/http.c tests/support/http.h

threaded_server_tests = \
	tests/http/test_daemon \
	tests/http/test_forecast \
	tests/http/test_server \
	tests/http/test_server_lanes
THREADED_TESTS += $(threaded_server_tests)
check_PROGRAMS += $(threaded_server_tests) \
	tests/http/test_daemon_settings \
	tests/http/test_openapi \
	tests/http/test_server_access
