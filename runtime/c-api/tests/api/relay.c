/* A pair of sockets keeps messages whole and in order, and has a queue that fills up, as a platform's relay has. */

#include "relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include "support.h"

enum { MESSAGE_BYTES_MAX = 1200 };

typedef struct {
    int socket;
    modstep_peer_id other;
    uint8_t message[MESSAGE_BYTES_MAX];
} relay_end;

modstep_peer_id relay_id(int end) { return (modstep_peer_id){.low = 5, .high = UINT64_MAX - (uint64_t)end}; }

static modstep_transport_result send_message(void *user_data, const modstep_peer_id *to, const uint8_t *message,
                                             size_t length) {
    const relay_end *end = user_data;
    EXPECT(to->low == end->other.low && to->high == end->other.high && length <= MESSAGE_BYTES_MAX);
    bool is_sent = send(end->socket, message, length, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
    return is_sent ? MODSTEP_TRANSPORT_DONE : MODSTEP_TRANSPORT_WOULD_BLOCK;
}

static modstep_transport_result receive_message(void *user_data, modstep_peer_id *from, const uint8_t **message,
                                                size_t *length) {
    relay_end *end = user_data;
    ssize_t received = recv(end->socket, end->message, sizeof end->message, MSG_DONTWAIT);
    if (received < 0) {
        return MODSTEP_TRANSPORT_WOULD_BLOCK;
    }
    *from = end->other;
    *message = end->message;
    *length = (size_t)received;
    return MODSTEP_TRANSPORT_DONE;
}

static void close_end(void *user_data) {
    close(((relay_end *)user_data)->socket);
    free_user_data(user_data);
}

void open_relay(modstep_endpoint *endpoints[2]) {
    int sockets[2];
    EXPECT(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets) == 0);
    for (int side = 0; side < 2; side++) {
        relay_end *end = malloc(sizeof *end);
        EXPECT(end != NULL);
        user_data_count++;
        *end = (relay_end){.socket = sockets[side], .other = relay_id(1 - side)};
        OK(modstep_endpoint_new(MESSAGE_BYTES_MAX, send_message, receive_message, end, close_end, &endpoints[side]));
    }
}
