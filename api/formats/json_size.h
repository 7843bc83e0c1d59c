#pragma once

/* The most memory that jansson takes for a byte of JSON, as it does for a list of empty objects. */
#define JSON_SWELLING 80
