"""The plainest Parquet file, so that a benchmark needs no library: columns of whole numbers."""

import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

# Types of Thrift's compact protocol, in which Parquet describes itself.
I32, I64, TEXT, LIST, STRUCT = 5, 6, 8, 9, 12
INT64_COLUMN = 2

Field = tuple[int, bytes]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def number(value: int, kind: int = I32) -> Field:
    return kind, varint(2 * value)


def text(value: str) -> Field:
    return TEXT, varint(len(value)) + value.encode()


def listed(items: Sequence[Field]) -> Field:
    return LIST, bytes([0xF0 | items[0][0]]) + varint(len(items)) + b"".join(b for _, b in items)


def record(fields: dict[int, Field]) -> Field:
    packed = (bytes([kind]) + varint(2 * key) + body for key, (kind, body) in fields.items())
    return STRUCT, b"".join(packed) + b"\0"


def write_parquet(path: Path, titles: list[str], groups: Iterable[list[Sequence[int]]]) -> None:
    """Each group has the values of every column, and each of those is one page."""
    described, total = [], 0
    with path.open("wb") as file:
        file.write(b"PAR1")
        for group in groups:
            chunks, rows, group_start = [], len(group[0]), file.tell()
            for title, values in zip(titles, group, strict=True):
                start, size = number(file.tell(), I64), number(8 * rows)
                page = record({1: number(rows), 2: number(0), 3: number(3), 4: number(3)})
                head = record({1: number(0), 2: size, 3: size, 5: page})[1]
                length = number(file.write(head + struct.pack(f"<{rows}q", *values)), I64)
                what = {1: number(INT64_COLUMN), 2: listed([number(0)]), 3: listed([text(title)])}
                where = {4: number(0), 5: number(rows, I64), 6: length, 7: length, 9: start}
                chunks.append(record({2: start, 3: record(what | where)}))
            size = number(file.tell() - group_start, I64)
            described.append(record({1: listed(chunks), 2: size, 3: number(rows, I64)}))
            total += rows
        columns = [record({1: number(INT64_COLUMN), 3: number(0), 4: text(t)}) for t in titles]
        schema = listed([record({4: text("rows"), 5: number(len(titles))}), *columns])
        footer = record({1: number(1), 2: schema, 3: number(total, I64), 4: listed(described)})[1]
        file.write(footer + struct.pack("<I", len(footer)) + b"PAR1")
