/* The libraries' headers that nearly every file reads. Makefile.am compiles them once, for all. */
#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
