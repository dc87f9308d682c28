"""Detection of Parquet files."""

from pac_size.readers.file_format import FileFormat
lazy from pac_size.readers.parquet_source import ParquetSource

FILE_FORMAT = FileFormat(
    matches_file=lambda request: request.prefix.startswith(b"PAR1"),
    accepted_options=(),
    open_source=lambda request: ParquetSource(
        request.path, request.column_names, flatten=not request.needs_all_columns
    ),
)
