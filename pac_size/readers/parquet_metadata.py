"""The facts that Arrow and pandas record in a Parquet file's key-value metadata."""

import json
from base64 import b64decode
from struct import unpack_from

# Field indices in the FlatBuffers tables of Arrow's Message.fbs and Schema.fbs.
_MESSAGE_HEADER, _SCHEMA_FIELDS, _FIELD_DICTIONARY = 2, 1, 4
_CONTINUATION_MARKER = b"\xff" * 4


def find_dictionary_fields(encoded_schema: bytes) -> set[int]:
    """Return the indices of the categorical fields in `encoded_schema`, the value ARROW:schema."""
    buffer = b64decode(encoded_schema).removeprefix(_CONTINUATION_MARKER)[4:]  # Skip the length.

    def follow_offset(position: int) -> int:
        return position + int(unpack_from("<I", buffer, position)[0])

    def get_field_offset(table: int, index: int) -> int:
        """Return the offset of field `index` from `table`, or 0 if it is absent."""
        vtable, entry = table - unpack_from("<i", buffer, table)[0], 4 + 2 * index
        is_listed = entry < unpack_from("<H", buffer, vtable)[0]
        return int(unpack_from("<H", buffer, vtable + entry)[0]) if is_listed else 0

    message = follow_offset(0)
    schema = follow_offset(message + get_field_offset(message, _MESSAGE_HEADER))
    fields = follow_offset(schema + get_field_offset(schema, _SCHEMA_FIELDS))
    return {
        index
        for index in range(unpack_from("<I", buffer, fields)[0])
        if get_field_offset(follow_offset(fields + 4 + 4 * index), _FIELD_DICTIONARY)
    }


def find_range_indexes(pandas_metadata: bytes) -> dict[str, range]:
    """Return the named RangeIndex in `pandas_metadata`, which pandas stores in no column."""
    return {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in json.loads(pandas_metadata)["index_columns"]
        if isinstance(index, dict) and index["name"] is not None
    }
