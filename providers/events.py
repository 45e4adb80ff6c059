"""Server-sent events, put together from bytes that may be cut anywhere."""


class EventSplitter:
    def __init__(self) -> None:
        self._line = bytearray()
        self._data = bytearray()
        self._after_return = False

    @property
    def held(self) -> int:
        """The size of the event that has not ended yet."""
        return len(self._line) + len(self._data)

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk ends."""
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *lines, rest = chunk.split(b"\n")
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        events = []
        for line in lines:
            if line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                self._data += line.partition(b":")[2] + b"\n"
            elif not line:
                if data := bytes(self._data).strip():
                    events.append(data)
                self._data.clear()
        return events

    def finish(self) -> list[bytes]:
        """Some servers end their last event with the connection, not with a blank line."""
        return self.feed(b"\n\n\n")
