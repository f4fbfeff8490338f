"""Reads a bank's XML in bounded time and memory.

Refusing entities is not enough for that. A DTD can give every element a large default attribute,
and a parser that resolves namespaces copies a long one into every name. So there is no DTD here,
and an element is known by its local name.
"""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from core.files.tables import UnreadableFile

MOST_ELEMENTS, MOST_ATTRIBUTES, MOST_LEVELS = 2_000_000, 1_000_000, 50


def read_xml(content: bytes) -> Element:
    """Raises UnreadableFile."""
    # Counted beforehand, since expat gathers all of an element's attributes before it reports one.
    if content.count(b"=") > MOST_ATTRIBUTES:
        raise UnreadableFile(f"XML may have at most {MOST_ATTRIBUTES:,} attributes.")
    tree, parser = _Tree(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_dtd
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    parser.CharacterDataHandler = tree.builder.data
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UnreadableFile(f"It is not well-formed XML: {error}.") from None
    return tree.builder.close()


def _refuse_dtd(*declaration: object) -> None:
    raise UnreadableFile("It has a DOCTYPE. Till reads neither that nor XML entities.")


class _Tree:
    def __init__(self) -> None:
        self.builder = TreeBuilder()
        self.elements = self.level = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.elements, self.level = self.elements + 1, self.level + 1
        if self.elements > MOST_ELEMENTS or self.level > MOST_LEVELS:
            raise UnreadableFile(
                f"XML may have at most {MOST_ELEMENTS:,} elements, nested {MOST_LEVELS} deep."
            )
        self.builder.start(name.rpartition(":")[2], attributes)

    def end(self, name: str) -> None:
        self.level -= 1
        self.builder.end(name.rpartition(":")[2])
