"""A run's folder, as the training loop uses it."""

from collections.abc import Collection

from eduvl import storage


class RunFolder:
    """Names are relative to it. These calls are few, so that a cluster can relay them."""

    def __init__(self, location: str) -> None:
        self.location = storage.absolute(location)

    def at(self, name: str) -> str:
        return storage.join(self.location, name)

    def read(self, name: str) -> bytes | None:
        found = storage.read_latest(self.at(name))
        return found and found.content

    def write(self, name: str, content: bytes) -> None:
        storage.write_bytes(self.at(name), content)

    def delete(self, subfolder: str, glob: str, keep: Collection[str] = ()) -> None:
        for file in list(storage.walk(self.at(subfolder), glob)):
            if storage.relative(file.location, self.location) not in keep:
                storage.delete(file.location)
