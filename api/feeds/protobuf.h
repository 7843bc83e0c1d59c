/* Reads the fields of a protobuf message, and never past its end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 } WireType;

/* A field's number and type together, as they are sent. */
#define PROTOBUF_KEY(number, type) ((number) << 3 | (type))

typedef struct {
    const char *at, *end;
    bool *damaged; /* set at a fault; shared with the messages within */
} Protobuf;

typedef struct {
    uint64_t key;
    uint64_t number; /* a varint, or the bits of a fixed field */
    Protobuf bytes;
} ProtobufField;

static inline bool protobuf_varint(Protobuf *message, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && message->at < message->end; shift += 7) {
        uint8_t byte = (uint8_t)*message->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline bool protobuf_take(Protobuf *message, uint64_t size, Protobuf *bytes)
{
    if (size > (uint64_t)(message->end - message->at))
        return false;
    *bytes = (Protobuf){message->at, message->at + size, message->damaged};
    message->at += size;
    return true;
}

static inline bool protobuf_value(Protobuf *message, ProtobufField *field)
{
    switch (field->key & 7) {
    case WIRE_VARINT:
        return protobuf_varint(message, &field->number);
    case WIRE_BYTES:
        return protobuf_varint(message, &field->number) &&
               protobuf_take(message, field->number, &field->bytes);
    case WIRE_FIXED64:
        if (!protobuf_take(message, sizeof field->number, &field->bytes))
            return false;
        memcpy(&field->number, field->bytes.at, sizeof field->number);
        return true;
    case WIRE_FIXED32:
        return protobuf_take(message, sizeof(uint32_t), &field->bytes);
    default:
        return false;
    }
}

/* False at the end of the message, or at a fault. */
static inline bool protobuf_next(Protobuf *message, ProtobufField *field)
{
    if (message->at == message->end)
        return false;
    *field = (ProtobufField){0};
    if (protobuf_varint(message, &field->key) && field->key >> 3 && protobuf_value(message, field))
        return true;
    *message->damaged = true;
    return false;
}
