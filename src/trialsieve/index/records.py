"""The stored trial. Everything else in an index can be worked out again from it."""

import msgspec
import zstandard

from trialsieve.trials.model import Trial

_DECODER = msgspec.msgpack.Decoder(Trial)


def pack_trial(trial: Trial) -> bytes:
    packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return packer.compress(msgspec.msgpack.encode(trial))


def unpack_trial(packed: bytes) -> Trial:
    """Raises ValueError if the bytes are damaged."""
    try:
        return _DECODER.decode(zstandard.decompress(packed))
    except zstandard.ZstdError as fault:
        raise ValueError(str(fault)) from None
