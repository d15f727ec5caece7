"""Files on a local disk or on S3, behind one set of functions.

A location is a path or an `s3://` URI. A failure of the storage itself is a `StorageError`.
"""

from eduvl.storage.base import FileInfo, NotFound, StorageError, absolute, is_s3, join, relative
from eduvl.storage.files import (
    create,
    delete,
    download_folder,
    open_read,
    read_bytes,
    read_latest,
    read_range,
    replace,
    stat,
    upload_file,
    upload_folder,
    walk,
    write_bytes,
)
from eduvl.storage.listing import list_files

__all__ = [
    "FileInfo",
    "NotFound",
    "StorageError",
    "absolute",
    "create",
    "delete",
    "download_folder",
    "is_s3",
    "join",
    "list_files",
    "open_read",
    "read_bytes",
    "read_latest",
    "read_range",
    "relative",
    "replace",
    "stat",
    "upload_file",
    "upload_folder",
    "walk",
    "write_bytes",
]
