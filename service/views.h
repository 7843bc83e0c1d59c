/* Views of jobs, for the calls of the service that hold its lock. */
#pragma once

#include "service/state.h"

/* Takes the record. */
JobView *job_view_new(Service *service, JobRecord *record);
