"""The structures of a zip file (PKWARE's APPNOTE), and the arithmetic of its checksum."""

from __future__ import annotations

from functools import lru_cache
from struct import Struct

# signature, version needed, flags, method, time, date, CRC, packed size, size, name and extra sizes
LOCAL = Struct("<4s5H3I2H")
# signature, version made by, those of LOCAL, comment size, disk, two attributes, offset of LOCAL
ENTRY = Struct("<4s6H3I5H2I")
# signature, two disks, two counts of entries, size and offset of the directory, comment size
END = Struct("<4s4H2IH")
# signature, size of the rest, two versions, and then as END
END64 = Struct("<4sQ2H2I4Q")
# signature, disk, offset of END64, count of disks
LOCATOR64 = Struct("<4sIQI")
# kind and size of one of the extra fields
EXTRA = Struct("<2H")

LOCAL_SIGNATURE = b"PK\3\4"
ENTRY_SIGNATURE = b"PK\1\2"
END_SIGNATURE = b"PK\5\6"
END64_SIGNATURE = b"PK\6\6"
LOCATOR64_SIGNATURE = b"PK\6\7"
DESCRIPTOR_SIGNATURE = b"PK\7\10"

STORED, DEFLATED = 0, 8
ZIP64 = 1  # the extra field that holds each number whose own field says IN_ZIP64
IN_ZIP64 = 0xFFFFFFFF

# A CRC-32 is a polynomial over GF(2), whose constant term is the highest bit.
_MODULUS = 0xEDB88320
_ONE = 1 << 31


def _multiply(a: int, b: int) -> int:
    product = 0
    for power in range(32):
        if a & (_ONE >> power):
            product ^= b
        b = (b >> 1) ^ (_MODULUS if b & 1 else 0)
    return product


@lru_cache(maxsize=256)
def _x_to_the(power: int) -> int:
    if power < 32:
        return _ONE >> power
    root = _x_to_the(power // 2)
    return _multiply(_multiply(root, root), _ONE >> power % 2)


def join_checksums(first: int, second: int, second_size: int) -> int:
    """The CRC-32 of two runs of bytes together, from that of each."""
    return _multiply(first, _x_to_the(8 * second_size)) ^ second if first else second
