/* What the driver asks of every partition. */
#pragma once

#include "remote/fingerprint.h"
#include "scan/pass.h"
#include "taut_cluster.h"

typedef struct {
    bool outlining; /* for the table's shape; the rest is then unused */
    int64_t *partition_rows;
    size_t partition_count;
    Fingerprints fingerprints;
    Scan scan;
    size_t *known_levels; /* how many labels each of the design's dictionaries was sent with */
} Request;

/* Either direction also fills in `known_levels`, in the wire's arena. */
taut_status request_transfer(Wire *wire, Request *request, taut_error *error);

/* Whether any of the design's dictionaries has gained a label since the request was sent. */
bool request_is_outgrown(const Request *request);
