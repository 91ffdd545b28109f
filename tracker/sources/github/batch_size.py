"""Chooses how many issues to fetch at once. GitHub charges extra for a query that times out."""

MAX_BATCH_SIZE = 50

_STEP = 5
_SUCCESSES_BEFORE_GROWING = 5
_BACKOFF_FACTOR = 8  # after a larger size fails, wait this many times longer to try it again
_MAX_SUCCESSES_BEFORE_GROWING = 200


class BatchSize:
    """A size that shrinks quickly after a failure, and grows back slowly."""

    def __init__(self) -> None:
        self.value = MAX_BATCH_SIZE
        self._proven = 0  # the largest batch that has succeeded, and has not failed twice since
        self._successes = 0  # of full batches, since the size last changed
        self._successes_needed = _SUCCESSES_BEFORE_GROWING
        self._has_just_failed = False

    def note_success(self, count: int) -> None:
        """A batch of this many issues succeeded."""
        self._has_just_failed = False
        if count > self._proven:
            self._proven = count
            self._successes_needed = _SUCCESSES_BEFORE_GROWING
        if count < self.value:
            return  # a partial batch is no evidence that a larger size would work
        self._successes += 1
        if self._successes >= self._successes_needed:
            self._resize(min(self.value + _STEP, MAX_BATCH_SIZE))

    def note_failure(self, count: int) -> None:
        """A batch of this many issues, at least two, failed."""
        half = count // 2
        if count <= self._proven and not self._has_just_failed:
            # A 502 has other causes too, so a size that has worked gets a second try.
            self._has_just_failed = True
        elif half <= self._proven < count:
            longer = self._successes_needed * _BACKOFF_FACTOR
            self._successes_needed = min(longer, _MAX_SUCCESSES_BEFORE_GROWING)
            self._resize(self._proven)
        else:
            self._proven = 0
            self._resize(half)

    def restore(self, size: int) -> None:
        """Go back to an earlier size, since the failures turned out to have another cause."""
        self._resize(max(size, self.value))

    def _resize(self, size: int) -> None:
        self.value = size
        self._successes = 0
        self._has_just_failed = False
