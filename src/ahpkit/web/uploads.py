"""The owner's uploaded files. They may hold personal data, so they stay in memory."""

from dataclasses import dataclass, field, replace

from ahpkit.io.options import ReadOptions
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.web import limits
from ahpkit.web.errors import RequestError
from ahpkit.web.mapping_form import MappingRows
from ahpkit.web.tokens import generate_token


@dataclass(frozen=True)
class Upload:
    """Files that are read together, with the owner's corrections.

    Attributes
    ----------
    mapping_rows : the mapping form as it was typed, with the incomplete rows that `options.mapping` omits
    is_readable : whether reading has ever ended in a study or a question, and not in an error
    revision : increases with each change
    """

    files: tuple[InMemoryFile, ...]
    options: ReadOptions = field(default_factory=ReadOptions)
    mapping_rows: MappingRows = field(default_factory=frozendict)
    excluded_ids: frozenset[str] = frozenset()
    is_readable: bool = False
    revision: int = 0

    @property
    def name(self) -> str:
        return self.files[0].name + (f" and {len(self.files) - 1} more" if len(self.files) > 1 else "")

    @property
    def has_options(self) -> bool:
        return self.options != ReadOptions() or bool(self.mapping_rows)


@dataclass
class UploadStore:
    """The most recently changed uploads. Other threads iterate over `by_key`, so it is replaced, never mutated."""

    by_key: frozendict[str, Upload] = field(default_factory=frozendict)

    def get(self, key: str) -> Upload:
        if key not in self.by_key:
            raise RequestError(404, "That file is no longer in the server's memory. Drop it again.")
        return self.by_key[key]

    def put(self, upload: Upload, key: str | None = None) -> str:
        """Store `upload` under `key` or a new key, which it returns.

        Readable and unreadable uploads have separate limits, so that a failed upload evicts no work.
        """
        key = key or generate_token()[:12]
        revision = self.by_key[key].revision + 1 if key in self.by_key else 0
        uploads = {other_key: other for other_key, other in self.by_key.items() if other_key != key}
        uploads[key] = replace(upload, revision=revision)
        peer_keys = [
            other_key for other_key, other in uploads.items() if other.is_readable == upload.is_readable
        ]
        for evicted_key in peer_keys[: -limits.MAX_RETAINED_UPLOADS]:
            del uploads[evicted_key]
        self.by_key = frozendict(uploads)
        return key

    def remove(self, key: str) -> None:
        self.by_key = frozendict(entry for entry in self.by_key.items() if entry[0] != key)
