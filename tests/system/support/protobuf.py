"""Reads protocol buffers without their schema."""

import io


def read_varint(stream):
    [byte] = stream.read(1)
    return byte if byte < 128 else byte - 128 + 128 * read_varint(stream)


class Message:
    """message[N] is the last value of field N, a number or bytes; 0 if there is none."""

    def __init__(self, data):
        stream, self.fields = io.BytesIO(data), {}
        while stream.tell() < len(data):
            number, wire_type = divmod(read_varint(stream), 8)
            assert number and wire_type <= 2
            value = int.from_bytes(stream.read(8), "little") if wire_type == 1 else read_varint(stream)
            self.fields.setdefault(number, []).append(stream.read(value) if wire_type == 2 else value)

    def __getitem__(self, number):
        return self.fields.get(number, [0])[-1]

    def all(self, number):
        return self.fields.get(number, [])

    def messages(self, number):
        return [Message(data) for data in self.all(number)]

    def packed(self, number):
        data = b"".join(self.all(number))
        stream, numbers = io.BytesIO(data), []
        while stream.tell() < len(data):
            numbers.append(read_varint(stream))
        return numbers
