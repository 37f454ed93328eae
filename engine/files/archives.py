"""Members of zip archives, also those packed with zstd, which zipfile reads only from 3.14."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from engine.errors import InputError
from engine.files.opening import MEGABYTE, describe_size, open_bytes

MAX_MEMBER_BYTES = 64 * MEGABYTE
MAX_UNPACKED_BYTES = 16 * 1024 * MEGABYTE

_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


def list_members(path: Path) -> list[str]:
    with _opened(path) as (_, archive):
        return list(dict.fromkeys(archive.namelist()))


def read_members(path: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    with _opened(path) as (file, archive):
        members = [archive.getinfo(name) for name in names]
        _require_within(MAX_UNPACKED_BYTES, sum(m.file_size for m in members), str(path))
        for member in members:
            _require_within(MAX_MEMBER_BYTES, member.file_size, f"{path}, {member.filename}")
        for member in members:
            if member.compress_type == _ZSTD:
                yield member.filename, _unpack_zstd(file, member)
            else:
                with archive.open(member) as packed:
                    yield member.filename, packed.read(member.file_size)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, zipfile.ZipFile]]:
    with open_bytes(path) as file:
        try:
            yield file, zipfile.ZipFile(file)
        except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError) as error:
            raise InputError(
                f"{path} is a zip archive that cannot be unpacked ({error}). It may be cut off or "
                "have a password: copy or export it again."
            ) from None


def _require_within(limit: int, size: int, place: str) -> None:
    if size > limit:
        raise InputError(
            f"{place} unpacks to {describe_size(size)}, past the limit of {describe_size(limit)}. "
            "Export it in smaller parts."
        )


def _unpack_zstd(file: BinaryIO, member: zipfile.ZipInfo) -> bytes:
    import zstandard

    file.seek(member.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
    packed = file.read(min(member.compress_size, 2 * MAX_MEMBER_BYTES))
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        content = reader.read(member.file_size)
    except zstandard.ZstdError as error:
        raise zipfile.BadZipFile(error) from None
    if zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} fails its checksum")
    return content
