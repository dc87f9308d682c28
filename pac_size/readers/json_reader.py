"""Detection of JSON input, and the choice between JSON Lines and a JSON document."""

import re

from pac_size.readers.file_format import FileFormat, ReadRequest
from pac_size.tables.source import Source
lazy from pac_size.readers.json_document import JsonDocumentSource
lazy from pac_size.readers.json_lines import JsonLinesSource, is_json_lines

_START_PATTERN = r'\s*((```|#|//).*\n)?(\{\s*["}]|\[\s*\{)'


def _open_json(request: ReadRequest) -> Source:
    file = request.text_file
    source_class = JsonLinesSource if is_json_lines(file) else JsonDocumentSource
    return source_class(file, request.column_names, flatten=not request.needs_all_columns)


FILE_FORMAT = FileFormat(
    matches_file=lambda request: re.match(_START_PATTERN, request.text_file.start) is not None,
    accepted_options=("encoding",),
    open_source=_open_json,
)
