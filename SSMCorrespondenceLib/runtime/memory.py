"""Spares the operating system from handing out the same memory over and over."""

from functools import cache

# The largest block whose release glibc's allocator learns from.
_BYTES = 31 << 20


@cache
def keep_freed_memory() -> None:
    """Have the allocator reuse the memory of temporary arrays, which saves a tenth of a build.

    glibc returns every block to the system that is larger than any it has freed so far. See
    M_MMAP_THRESHOLD in mallopt(3). This block is never written to, so it costs nothing elsewhere.
    """
    bytes(_BYTES)
