"""An XMP document, in which a few properties are set and all else is kept."""

from lxml import etree

from ..datasets.readers.xmp import NAMESPACES, Xmp

_CONTAINERS = {
    "dc:description": "rdf:Alt",
    "dc:rights": "rdf:Alt",
    "dc:title": "rdf:Alt",
    "Iptc4xmpCore:AltTextAccessibility": "rdf:Alt",
    "dc:subject": "rdf:Bag",
    "lr:hierarchicalSubject": "rdf:Bag",
    "dc:creator": "rdf:Seq",
    "digiKam:TagsList": "rdf:Seq",
}
_DEFAULT_LANGUAGE = {"{http://www.w3.org/XML/1998/namespace}lang": "x-default"}
# What was done to the pixels already, and what says how the photo's own file is laid out.
_APPLIED = """contains(namespace-uri(), 'darktable') or contains(namespace-uri(), 'camera-raw')
    or contains(namespace-uri(), '/xap/1.0/mm/') or contains(namespace-uri(), '/xmp/note/')
    or local-name() = 'ImageHistory' or local-name() = 'Orientation'"""


class Packet(Xmp):
    def value(self, name: str) -> str:
        return next(iter(self.values(name)), "")

    def put(self, name: str, texts: list[str]) -> None:
        """Set a list, or else a value to the first of the texts. Its translations stay."""
        translations = self._find(f"//rdf:RDF/*/{name}/*/rdf:li[@xml:lang != 'x-default']")
        self._remove(f"//rdf:RDF/*/@{name} | //rdf:RDF/*/{name}")
        rdf, prefix = self._find("//rdf:RDF")[0], name.partition(":")[0]
        if (about := rdf.find("*")) is None:
            about = etree.SubElement(rdf, _tag("rdf:Description"), {_tag("rdf:about"): ""})
        element = etree.SubElement(about, _tag(name), nsmap={prefix: NAMESPACES[prefix]})
        if name not in _CONTAINERS:
            element.text = texts[0]
            return
        container = etree.SubElement(element, _tag(_CONTAINERS[name]))
        language = _DEFAULT_LANGUAGE if _CONTAINERS[name] == "rdf:Alt" else {}
        for text in texts[:1] if language else dict.fromkeys(texts):
            etree.SubElement(container, _tag("rdf:li"), language).text = text
        container.extend(translations)

    def drop_applied_edits(self) -> None:
        self._remove(f"//rdf:RDF/*/@*[{_APPLIED}] | //rdf:RDF/*/*[{_APPLIED}]")
        etree.cleanup_namespaces(self._tree)  # darktable goes by its namespace's mere presence

    def content(self) -> bytes:
        return etree.tostring(self._tree, encoding="UTF-8") + b"\n"

    def _remove(self, path: str) -> None:
        for found in self._find(path):
            if isinstance(found, str):
                del found.getparent().attrib[found.attrname]  # type: ignore[attr-defined]
            else:
                found.getparent().remove(found)


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"
