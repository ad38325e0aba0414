/* What the driver asks of every partition. */
#pragma once

#include "remote/fingerprint.h"
#include "scan/combine.h"
#include "taut_cluster.h"

typedef struct {
    bool outlining; /* for the table's shape; the rest is then unused */
    int64_t *partition_rows;
    size_t partition_count;
    Fingerprints fingerprints;
    Scan scan;
    CombinedScan combined;
    Dictionaries dictionaries; /* with the labels that each was sent with */
} Request;

/* Either direction also fills in `combined` and `dictionaries`, in the wire's arena. */
taut_status request_transfer(Wire *wire, Request *request, taut_error *error);

/* Whether any dictionary has gained a label since the request was sent. */
bool request_is_outgrown(const Request *request);
