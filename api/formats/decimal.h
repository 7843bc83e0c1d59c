/* Between doubles and decimal text, exactly. The usual magnitudes take 128-bit integer arithmetic, which is
 * several times faster than strtod and printf; the rest go to those. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DECIMAL_TEXT_SIZE 48
#define DECIMAL_FLOATS_SIZE(count) (20 * (count) + DECIMAL_TEXT_SIZE)

/* Takes a sign, digits with a point, and an exponent; nothing else. Overflow gives an infinity. `text` need
 * not be terminated. */
bool decimal_parse(const char *text, size_t length, double *value);
/* The same for the start of a text. Returns where the number ends, or NULL. */
const char *decimal_take(const char *text, const char *end, double *value);

/* These take a finite number, return the length, and do not terminate the text. */
size_t decimal_write_integer(int64_t value, char text[DECIMAL_TEXT_SIZE]);
/* With the fewest digits, from 15 up, that read back as the same double. Zeros at the end are left out. */
size_t decimal_write_exact(double value, char text[DECIMAL_TEXT_SIZE]);
size_t decimal_write_float(float value, char text[DECIMAL_TEXT_SIZE]);
/* The same for each, with commas between them. `text` has DECIMAL_FLOATS_SIZE(count) bytes. */
size_t decimal_write_floats(const float *values, size_t count, char *text);
/* With that many significant digits, or that many decimals if this is more. */
size_t decimal_write_rounded(double value, int digits, int decimals, char text[DECIMAL_TEXT_SIZE]);
