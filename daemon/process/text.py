"""Users' text, made safe to show."""


def printable(name: str) -> str:
    """A file's name as valid UTF-8, which JSON needs and the file system does not."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def plain(text: str) -> str:
    """Users' text with its control characters spelled out, so it cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
