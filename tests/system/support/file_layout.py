"""Takes our three binary formats apart into records, and puts them together again. Little-endian files only."""

import struct


class FramedFile:
    """A jitdump or a journal. Each record is (kind, time, body)."""

    def __init__(self, data):
        at, = struct.unpack_from("<I", data, 8)
        self.header, self.records = data[:at], []
        while at < len(data):
            kind, size, time = struct.unpack_from("<IIQ", data, at)
            assert 16 <= size <= len(data) - at, f"the record at {at} is not whole"
            self.records.append((kind, time, data[at + 16:at + size]))
            at += size

    def __bytes__(self):
        return self.header + b"".join(struct.pack("<IIQ", kind, 16 + len(body), time) + body
                                      for kind, time, body in self.records)


class PerfFile:
    """A perf.data, without its features. Each record is (kind, misc, body), and each attr is (attr, ids)."""

    def __init__(self, data):
        attr_size, attrs, attrs_size, at, size = struct.unpack_from("<5Q", data, 16)
        self.attrs, self.records, self.features = [], self.unpack(data[at:at + size]), {}
        for end in range(attrs + attr_size, attrs + attrs_size + 1, attr_size):
            ids, ids_size = struct.unpack_from("<QQ", data, end - 16)
            self.attrs.append((data[end - attr_size:end - 16], data[ids:ids + ids_size]))

    @staticmethod
    def unpack(data):
        records, at = [], 0
        while at < len(data):
            kind, misc, size = struct.unpack_from("<IHH", data, at)
            records.append((kind, misc, data[at + 8:at + size]))
            at += size
        return records

    @staticmethod
    def text(value):
        """A feature that is one string."""
        return struct.pack("<I64s", 64, value.encode())

    @staticmethod
    def pack(records):
        return b"".join(struct.pack("<IHH", kind, misc, 8 + len(body)) + body for kind, misc, body in records)

    def __bytes__(self):
        ids, attrs, records = b"", b"", self.pack(self.records)
        for attr, own_ids in self.attrs:
            attrs += attr + struct.pack("<QQ", 104 + len(ids), len(own_ids))
            ids += own_ids
        start = 104 + len(ids) + len(attrs)
        table, features = b"", b""
        for _, feature in sorted(self.features.items()):
            table += struct.pack("<QQ", start + len(records) + 16 * len(self.features) + len(features), len(feature))
            features += feature
        header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, len(attrs) // len(self.attrs), 104 + len(ids), len(attrs),
                             start, len(records), sum(1 << number for number in self.features))
        return header + ids + attrs + records + table + features

    def as_pipe(self):
        """The same in perf's pipe format."""
        head = [(64, 0, attr + ids) for attr, ids in self.attrs]
        head += [(80, 0, struct.pack("<Q", number) + data) for number, data in self.features.items()]
        return struct.pack("<8sQ", b"PERFILE2", 16) + self.pack(head + self.records)


# A compressed zstd block: no literals, and one match of 65,528 bytes at a distance of 8.
REPEAT_EIGHT_BYTES = 2, bytes([0, 1, 0x54, 0, 3, 51]) + ((1 << 18) | 3 << 15 | 65528 - 32771).to_bytes(3, "little")


def zstd_frame(*blocks, window_log=17):
    """A zstd frame. A block is bytes, which are stored as they are, or its type and its content."""
    typed = [(0, block) if isinstance(block, bytes) else block for block in blocks]
    data = b"".join((len(content) << 3 | kind << 1).to_bytes(3, "little") + content for kind, content in typed)
    return struct.pack("<IBB", 0xFD2FB528, 0, window_log - 10 << 3) + data + b"\1\0\0"


def compressed_records(frame):
    return [(81, 0, frame[at:at + 60000]) for at in range(0, len(frame), 60000)]
