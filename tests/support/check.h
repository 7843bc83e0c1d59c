/* cmocka with the headers that it needs, and assertions on numbers and GErrors. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "core/base/error.h"

/* cmocka does not declare that a failed assertion never returns, so the analyser would go on past one. */
#ifdef __clang_analyzer__
#undef assert_true
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

#define assert_between(value, low, high) \
    do { \
        double value_ = (value), low_ = (low), high_ = (high); \
        if (!(value_ >= low_ && value_ <= high_)) \
            fail_msg("%s is %.10g, outside [%.10g, %.10g]", #value, value_, low_, high_); \
    } while (0)

#define assert_near(value, expected, tolerance) \
    do { \
        double expected_ = (expected), tolerance_ = (tolerance); \
        assert_between(value, expected_ - tolerance_, expected_ + tolerance_); \
    } while (0)

#define assert_contains(text, part) \
    do { \
        const char *text_ = (text), *part_ = (part); \
        if (!text_ || !strstr(text_, part_)) \
            fail_msg("\"%s\" is not in \"%s\"", part_, text_ ? text_ : "(null)"); \
    } while (0)

/* `call` passes &error, which this declares, and must give true or a pointer. */
#define assert_succeeds(call) \
    do { \
        GError *error = NULL; \
        if (!(call)) \
            fail_msg("%s failed: %s", #call, error ? error->message : "no error was set"); \
    } while (0)

/* `call` passes &error, which this declares, and must fail with that code and those words. */
#define assert_fails(call, expected_code, words) \
    do { \
        g_autoptr(GError) error = NULL; \
        assert_false(call); \
        assert_contains(error ? error->message : NULL, words); \
        assert_true(g_error_matches(error, FORECASTD_ERROR, expected_code)); \
    } while (0)
