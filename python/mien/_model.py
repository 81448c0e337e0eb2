from dataclasses import dataclass, field


@dataclass(frozen=True)
class Model:
    """What gave the results. Cite its checksum with them."""

    name: str
    checksum: str
    #: As FACS names them, by number.
    au_names: dict[int, str] = field(repr=False)
    #: The probability at which each AU turns present.
    thresholds: dict[int, float] = field(repr=False)
