/* A transport within the process, between two peers. */

#ifndef RELAY_H
#define RELAY_H

#include "modstep.h"

/* The id of the peer at end 0 or 1. */
modstep_peer_id relay_id(int end);
/* Makes the endpoints of both ends. */
void open_relay(modstep_endpoint *endpoints[2]);

#endif
