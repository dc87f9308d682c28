"""File paths in SQL."""

import glob
import shutil
from functools import cache
from pathlib import Path

from pac_size.readers.engine import create_name, get_temporary_directory, quote_literal


@cache
def quote_path(path: Path) -> str:
    """Return an SQL expression that names the local file `path` and no other.

    DuckDB reads a glob, a URL, hive partitions and a compression type from a name, and needs it in
    UTF-8. It therefore receives a link with a generated name.
    """
    link = get_temporary_directory() / create_name("link")
    try:
        link.symlink_to(path.absolute())
    except OSError:  # On Windows, a symbolic link needs a privilege.
        shutil.copyfile(path, link)
    return quote_literal(glob.escape(str(link)))
