#pragma once

#include "processing/core/settings.h"

namespace fccd {

/// Confines the servers and their beacons to "epics_interface". EPICS is configured through the environment,
/// so this must come before any other use of it, and before any thread is started.
void configure_epics_network(const Settings& settings);

/// Says where a client looks for PVs: on `host`, or else where the site's own EPICS_CA_ variables say, or
/// else on loopback. It must come as early as the above.
void configure_epics_client(const std::string& host);

/// Where it is allowed, EPICS gives its threads real-time priority, with which a client could starve the
/// writer. It decides that as its library is loaded, so this starts the program again, once, with that off.
void keep_epics_threads_ordinary(char** arguments);

}  // namespace fccd
