AC_INIT([forecastd], [0.5.0])
AC_CONFIG_SRCDIR([core/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

# The numeric loops are vectorised only at -O3.
: ${CFLAGS="-O3 -g"}
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.74 jansson libmicrohttpd >= 0.9.75 libsystemd libuv sqlite3 >= 3.37
                           gnutls >= 3.6 openblas lapacke libcurl libdeflate xgboost yajl])
AC_CHECK_LIB([csv], [csv_init], [DEPS_LIBS="$DEPS_LIBS -lcsv"], [AC_MSG_ERROR([libcsv is required])])
AC_CHECK_LIB([snappy], [snappy_uncompress], [DEPS_LIBS="$DEPS_LIBS -lsnappy"], [AC_MSG_ERROR([libsnappy is required])])
# To hold XGBoost to one thread.
AC_CHECK_LIB([gomp], [omp_set_num_threads], [DEPS_LIBS="$DEPS_LIBS -lgomp"], [AC_MSG_ERROR([libgomp is required])])

AC_ARG_WITH([nats], [AS_HELP_STRING([--with-nats], [remote workers, which need libnats (default: if it is there)])],
            [], [with_nats=check])
AS_IF([test "$with_nats" != no],
      [PKG_CHECK_MODULES([NATS], [libnats >= 3.4], [with_nats=yes],
                         [AS_IF([test "$with_nats" = yes], [AC_MSG_ERROR([--with-nats needs libnats])])])])
DEPS_CFLAGS="$DEPS_CFLAGS $NATS_CFLAGS"
DEPS_LIBS="$DEPS_LIBS $NATS_LIBS"
AM_CONDITIONAL([WITH_NATS], [test "$with_nats" = yes])

# Warnings in other people's headers are not ours to fix.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g'`

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
