"""Arrays that run in parallel along their first axis, such as a block of packets or of frames."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray


class Block:
    """The base of a dataclass with slots, all of whose fields are such arrays."""

    __slots__: ClassVar[tuple[str, ...]] = ()
    FILLERS: ClassVar[dict[str, float]] = {}  # for the fields that are not filled up with 0

    def __len__(self) -> int:
        return len(getattr(self, self.__slots__[0]))

    def __getitem__(self, which: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return type(self)(*[getattr(self, name)[which] for name in self.__slots__])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One block from several. Where their other axes differ, the shorter are filled up."""
        parts = [part for part in parts if len(part)] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        return cls(
            *(
                _concatenate([getattr(p, name) for p in parts], cls.FILLERS.get(name, 0))
                for name in cls.__slots__
            )
        )


def pad_to(array: NDArray[Any], sizes: Sequence[int], filler: float = 0) -> NDArray[Any]:
    """An array whose later axes are filled up to these sizes."""
    if array.shape[1:] == tuple(sizes):
        return array
    padded = np.full((len(array), *sizes), filler, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded


def _concatenate(arrays: list[NDArray[Any]], filler: float) -> NDArray[Any]:
    shapes = {array.shape[1:] for array in arrays}
    if len(shapes) > 1:
        sizes = [max(axis) for axis in zip(*shapes, strict=True)]
        arrays = [pad_to(array, sizes, filler) for array in arrays]
    return np.concatenate(arrays)
