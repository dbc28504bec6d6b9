"""Small perf.data files and jitdumps, written by hand, for situations that are hard to bring about for real."""

import struct

IP, TID, TIME, CALLCHAIN, PERIOD = 1, 2, 4, 32, 256
SAMPLE_ID_ALL, USE_CLOCKID = 18, 25
USER, EXEC = 2, 1 << 13
CONTEXT_USER = 2**64 - 512
CODE = 0x7F0000000000


def padded(text):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(8 - len(data) % 8)


class Recording:
    def __init__(self, order="<", monotonic=True):
        self.order = order
        self.monotonic = monotonic
        self.records = b""

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, body, misc=USER):
        self.records += self.pack("IHH", kind, misc, 8 + len(body)) + body
        return self

    def stamped(self, kind, body, pid, time, misc=USER):
        return self.add(kind, body + self.pack("IIQ", pid, pid, time), misc)

    def map(self, time, pid, path="//anon", start=CODE, size=0x10000):
        return self.stamped(10, self.pack("IIQQQ24xII", pid, pid, start, size, 0, 5, 2) + padded(path), pid, time)

    def fork(self, time, parent, child):
        return self.stamped(7, self.pack("IIIIQ", child, parent, child, parent, time), parent, time)

    def exit(self, time, pid):
        return self.stamped(4, self.pack("IIIIQ", pid, 1, pid, 1, time), pid, time)

    def exec(self, time, pid, name="program"):
        return self.stamped(3, self.pack("II", pid, pid) + padded(name), pid, time, EXEC)

    def lost(self, time, count):
        return self.stamped(2, self.pack("QQ", 0, count), 0, time)

    def time_conversion(self, shift, multiplier, zero):
        return self.add(79, self.pack("QQQ", shift, multiplier, zero))

    def sample(self, time, pid, *offsets):
        chain = [CONTEXT_USER, *(CODE + offset for offset in offsets)]
        return self.add(9, self.pack(f"QIIQQQ{len(chain)}Q", chain[1], pid, pid, time, 1000, len(chain), *chain))

    def write(self, folder):
        bits = [SAMPLE_ID_ALL, USE_CLOCKID] if self.monotonic else [SAMPLE_ID_ALL]
        flags = sum(1 << (63 - bit if self.order == ">" else bit) for bit in bits)
        attr = self.pack("IIQQQQQ44xi", 1, 96, 0, 1000, IP | TID | TIME | CALLCHAIN | PERIOD, 0, flags, 1) + bytes(16)
        sections = [104, len(attr), 104 + len(attr), len(self.records), 0, 0]
        header = self.pack("9Q32x", int.from_bytes(b"PERFILE2", "little"), 104, len(attr), *sections)
        (folder / "perf.data").write_bytes(header + attr + self.records)
        return folder


class Dump:
    def __init__(self, pid, order="<", flags=0):
        self.pid = pid
        self.order = order
        self.count = 0
        self.data = struct.pack(order + "6I2Q", 0x4A695444, 1, 40, 62, 0, pid, 1, flags)

    def add(self, kind, time, body):
        self.data += struct.pack(self.order + "IIQ", kind, 16 + len(body), time) + body
        return self

    def load(self, time, offset, name, size=16, pid=None, code=None):
        self.count += 1
        head = struct.pack(self.order + "IIQQQQ", pid or self.pid, 1, CODE + offset, CODE + offset, size, self.count)
        text = name if isinstance(name, bytes) else name.encode()
        return self.add(0, time, head + text + b"\0" + (b"\x90" * size if code is None else code))

    def lines(self, time, offset, file, line):
        head = struct.pack(self.order + "QQQII", CODE + offset, 1, CODE + offset, line, 0)
        return self.add(2, time, head + (file if isinstance(file, bytes) else file.encode()) + b"\0")

    def write(self, folder):
        path = folder / f"jit-{self.pid}.dump"
        path.write_bytes(self.data)
        return path
