"""XML parsing that cannot reach outside its input."""

from lxml import etree

from trialsieve.common.errors import InputError

Element = etree._Element


def parse_xml(content: bytes, name: str) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as fault:
        # The parser's own message may quote the document.
        raise InputError(name, f"is not well-formed XML (line {fault.lineno})") from None
