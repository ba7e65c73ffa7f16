"""Adds parts, such as comments, to the Office files that the tests build."""

import io
import zipfile

from tests.support.office import zipped


def with_parts(body, members):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return zipped({name: archive.read(name) for name in archive.namelist()} | members)


def word_part(root, xml):
    return f'<w:{root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{xml}</w:{root}>'
