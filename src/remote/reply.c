#include "remote/reply.h"

taut_status reply_start(Reply *reply, const Request *request, Arena *arena, taut_error *error) {
    *reply = (Reply){.request = request, .arena = arena};
    return states_start(&request->combined, arena, &reply->states, error);
}

taut_status reply_settle(Reply *reply, taut_status status, taut_error *error) {
    reply->fault.status = status;
    if (status != TAUT_NO_MEMORY && status != TAUT_CANCELLED && status != TAUT_IO_ERROR)
        return TAUT_OK;
    *error = reply->fault;
    return status;
}

static taut_status transfer_new_labels(Wire *wire, const Request *request, taut_error *error) {
    const Dictionaries *all = &request->dictionaries;
    for (size_t i = 0; i < all->count; i++)
        TRY(levels_transfer(wire, all->items[i].levels, all->items[i].known, error));
    return TAUT_OK;
}

/* Reports a fault in the message, or of its own, into `reply->fault`. */
static taut_status absorb(Reply *reply, Wire *wire) {
    const Request *request = reply->request;
    taut_error *fault = &reply->fault;
    bool faulty = false;
    WIRE(wire, faulty);
    if (faulty) {
        WIRE(wire, *fault);
        TRY(wire_check(wire, fault));
        return fault->status;
    }
    if (request->outlining) {
        Outline part = {0};
        outline_transfer(wire, &part);
        TRY(wire_check(wire, fault));
        return outline_merge(&reply->outline, &part, reply->arena, fault);
    }
    TRY(transfer_new_labels(wire, request, fault));
    if (request_is_outgrown(request))
        return TAUT_OK;
    States part = {.arena = wire->arena};
    TRY(states_transfer(wire, &request->combined, &part, fault));
    return states_merge(&request->combined, &reply->states, &part, fault);
}

taut_status reply_absorb(Reply *reply, taut_message message, taut_error *error) {
    if (reply->fault.status != TAUT_OK)
        return TAUT_OK;
    /* An outline is small, and is kept. States can be large, and end once they are merged. */
    Arena scratch = {0};
    Wire wire = wire_reading(reply->request->outlining ? reply->arena : &scratch, message.bytes,
                             message.length);
    taut_status status = absorb(reply, &wire);
    arena_free(&scratch);
    return reply_settle(reply, status, error);
}

taut_status reply_write(Reply *reply, taut_writer writer, taut_error *error) {
    const Request *request = reply->request;
    Wire wire = wire_writing(reply->arena);
    bool faulty = reply->fault.status != TAUT_OK;
    WIRE(&wire, faulty);
    if (faulty) {
        WIRE(&wire, reply->fault);
    } else if (request->outlining) {
        outline_transfer(&wire, &reply->outline);
    } else {
        TRY(transfer_new_labels(&wire, request, error));
        if (!request_is_outgrown(request))
            TRY(states_transfer(&wire, &request->combined, &reply->states, error));
    }
    TRY(wire_check(&wire, error));
    return writer_write(writer, wire.written.bytes, wire.written.length, error);
}
